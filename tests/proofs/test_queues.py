"""What enters a queue comes out once and in order, or is counted as lost."""

from dataclasses import replace

import pytest
from amaranth import Array, Mux, Signal
from amaranth.lib import data

from daprof_hdl.config import PRESETS
from daprof_hdl.profiler import fifo
from daprof_hdl.profiler.ring import Ring
from daprof_hdl.profiler.step_queue import StepQueue
from tests.proofs.prover import Proof, with_fault

DEPTH = 4
ENTRY = data.StructLayout({"bits": 4})
CONFIG = replace(
    PRESETS["small"].table_only(), queue_depth=DEPTH, code_bits=4, stack_bits=2, map_slots=2
)


@pytest.fixture(params=["logic", "ring"])
def kind(request, monkeypatch):
    """Makes a Fifo of DEPTH entries take either form."""
    if request.param == "ring":
        monkeypatch.setattr(fifo, "_LARGEST_IN_LOGIC", 0)
    return request.param


def follow(proof, pushes, entry, tail, kind, *path):
    """Claims that `tail` gives what a plain list gives. Returns the list's length.

    `path` leads to the Fifo, whose memory must hold the same as the list.
    """
    m, pops = proof.m, tail.valid & tail.ready
    room = DEPTH + (kind == "ring")
    held, count = [Signal(len(entry.as_value())) for _ in range(room)], Signal(range(room + 2))
    m.d.sync += count.eq(count + pushes - pops)
    for n, (place, behind) in enumerate(zip(held, [*held[1:], 0], strict=True)):
        m.d.sync += place.eq(Mux(pushes & (count - pops == n), entry, Mux(pops, behind, place)))
    proof.claim(count <= room)
    proof.claim(count.any() & (tail.payload.as_value() == held[0]), when=tail.valid)
    proof.claim(tail.valid, when=proof.past(count.any() & ~tail.valid))  # nothing gets stuck

    path = (*path, "entries")
    if kind == "ring":
        first, memory, ahead = proof.signal(*path, "fetched"), "entries", tail.valid
        stored = (proof.signal(*path, "written") - first)[: len(first)]
    else:
        first, memory, ahead = proof.signal(*path, "consume"), "storage", 0
        stored = proof.signal(*path, "level")
        proof.lemma(proof.signal(*path, "produce") == (first + stored)[: len(first)])
    proof.lemma((stored <= DEPTH) & (count == stored + ahead))
    for n in range(DEPTH):
        word = proof.word(*path, memory, address=first + n)
        proof.lemma(word == Array(held)[n + ahead], when=n < stored)
    return count


def fifo_proof(kind):
    queue = fifo.Fifo(ENTRY, DEPTH)
    proof, head = Proof(queue), queue.head
    count = follow(proof, head.valid & head.ready, head.payload, queue.tail, kind)
    proof.claim(queue.empty == (count == 0))
    proof.claim(head.ready, when=queue.level < DEPTH)
    proof.claim(queue.level <= count)
    return proof


def step_queue_proof(component, kind):
    queue = component(CONFIG)
    proof = Proof(queue)
    m = proof.m
    ends = proof.signal("head__valid") & ~queue.valid
    pushes = queue.valid & ~queue.lost | ends
    missed, ended, entry = Signal(), Signal(), Signal.like(queue.step)
    m.d.comb += [entry.eq(queue.step), entry.gap.eq(missed), entry.last.eq(ends)]
    m.d.sync += [missed.eq(queue.lost | missed & ~pushes), ended.eq(queue.finish & (ended | ends))]
    count = follow(proof, pushes, entry, queue.steps, kind, "fifo")

    proof.claim(queue.valid & ((count >= DEPTH) | missed & count.any()), when=queue.lost)
    proof.claim(queue.finish & ~ended, when=ends)
    proof.claim(ends, when=queue.finish & ~ended & ~queue.valid & (count == 0))
    proof.lemma((proof.signal("dropping") == missed) & (proof.signal("finished") == ended))
    return proof


def test_a_fifo_keeps_all_that_it_takes_in_order(kind, tmp_path):
    assert fifo_proof(kind).holds(tmp_path, depth=2)


def test_the_step_queue_counts_and_marks_each_step_that_it_drops(kind, tmp_path):
    assert step_queue_proof(StepQueue, kind).holds(tmp_path, depth=2)


def test_a_ring_that_is_never_full_is_refuted(tmp_path, monkeypatch):
    monkeypatch.setattr(fifo, "_LARGEST_IN_LOGIC", 0)
    monkeypatch.setattr(fifo, "Ring", with_fault(Ring, "~(aligned & lapped)", "1"))
    assert fifo_proof("ring").is_refuted(tmp_path, depth=12)


def test_a_step_queue_that_counts_only_the_first_loss_is_refuted(tmp_path):
    faulty = with_fault(StepQueue, "self.valid & ~room", "self.valid & ~room & ~dropping")
    assert step_queue_proof(faulty, "logic").is_refuted(tmp_path, depth=12)
