"""The link carries each source's bytes once and in order, in whole, numbered packets.

The CRC's four bytes are counted here; simulations check their value against zlib.
"""

import pytest
from amaranth import Array, Cat, Const, Mux, Signal

from daprof_hdl.packets import ESCAPE, FLAG, TOGGLE, Header
from daprof_hdl.profiler.packer import Packer
from tests.proofs.prover import Proof, with_fault

SOURCES = 3
# Where in a packet a byte lies. The header takes 0 and 1, and the CRC four from CHECK.
PAYLOAD, CHECK, END = 2, 3, 7


def packer_proof(component, width):
    packer = component(SOURCES, width)
    proof, link, sources = Proof(packer), packer.link, packer.sources
    m = proof.m
    proof.assume(~packer.restart)
    for number, source in enumerate(sources):
        octet = source.payload.as_value()
        proof.assume(source.payload.kind.as_value() == number + 1)
        waited = proof.past(source.valid & ~source.ready)
        proof.assume(source.valid & (octet == proof.past(octet)), when=waited)

    # A receiver, and the byte that it is owed.
    place, escaped, header = Signal(3), Signal(), Signal(Header)
    owed, owed_byte, owed_last = Signal(), Signal(8), Signal()
    sent, byte = link.valid & link.ready, link.payload ^ Mux(escaped, TOGGLE, 0)
    arrives = sent & (link.payload != ESCAPE)
    pays = arrives & (place == PAYLOAD)
    with m.If(sent):
        m.d.sync += escaped.eq(link.payload == ESCAPE)
    with m.If(arrives):
        m.d.sync += [place.eq(place + (~pays | owed_last)), owed.eq(owed & ~pays)]
        with m.If(place == 0):
            m.d.sync += header.kind.eq(byte[:4])
        with m.If(place == END):
            m.d.sync += header.sequence.eq(header.sequence + 1)
    kind = header.kind.as_value()
    for number, source in enumerate(sources):
        taken = source.valid & source.ready
        proof.claim((kind == number + 1) & (~owed | pays), when=taken)
        with m.If(taken):
            m.d.sync += Cat(owed, owed_byte, owed_last).eq(
                Cat(1, source.payload.byte, source.payload.last)
            )
    proof.claim((link.payload == FLAG) == (place == END), when=link.valid)
    proof.claim(byte.matches(FLAG, ESCAPE), when=link.valid & escaped)
    proof.claim(byte[4:8] == header.sequence[:4], when=arrives & (place == 0))
    proof.claim(byte == header.sequence[4:], when=arrives & (place == 1))
    proof.claim(owed & (byte == owed_byte), when=pays)
    proof.claim(link.valid & (place == PAYLOAD), when=owed)

    names = "fsm_state index turn held full"
    state, index, turn, held, full = map(proof.signal, names.split())
    loading = Array([0, index[0], PAYLOAD, CHECK + index, END])[state]  # by the FSM's states
    own = Cat((turn + Const(1, 4))[:4], header.sequence)
    offered = Array(source.valid for source in sources)[turn]
    proof.lemma((state <= 4) & (turn < SOURCES) & (index <= Array([0, 1, 0, 3, 0])[state]))
    proof.lemma(proof.signal("sequence") == header.sequence)
    proof.lemma(proof.signal("escaped") == escaped)
    proof.lemma(full & held.matches(FLAG, ESCAPE), when=escaped)
    proof.lemma(place == loading, when=~full)
    proof.lemma((place + 1 == loading) | (place == PAYLOAD) & (loading == PAYLOAD), when=full)
    proof.lemma(owed == full & (place == PAYLOAD))
    proof.lemma((held == owed_byte) & (owed_last == (loading == CHECK)), when=owed)
    proof.lemma(held == own.word_select(place[0], 8), when=full & (place < PAYLOAD))
    proof.lemma(kind == turn + 1, when=place != 0)
    proof.lemma(offered, when=state == 1)
    if width < 8:
        shifting = (state == 3) | offered & state.matches(1, 2)
        proof.lemma(~full & shifting, when=proof.signal("lane").any())
    return proof


@pytest.mark.parametrize("width", [8, 1])
def test_the_packer_loses_no_byte_and_mixes_no_packets(width, tmp_path):
    assert packer_proof(Packer, width).holds(tmp_path, depth=2 + 8 // width)


def test_a_packer_that_drops_the_byte_after_an_escape_is_refuted(tmp_path):
    faulty = with_fault(Packer, "link.ready & (escaped | ~special)", "link.ready")
    assert packer_proof(faulty, 8).is_refuted(tmp_path, depth=12)
