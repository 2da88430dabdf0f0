/* Shortest paths in a grid of streets with a few motorways. The distances are checked as a
   certificate: no road shortens one, and each is reached over its recorded road. */
#include "workload.h"

#define SIDE 14
#define NODES (SIDE * SIDE)
#define MOTORWAYS 24
#define UNREACHED INT32_MAX

struct road {
    struct road *next;
    int to, length;
};

static struct road roads[4 * NODES + 2 * MOTORWAYS], *leaving[NODES];
static int distance[NODES], previous[NODES];
static int heap[NODES], place[NODES], queued;

static void connect(int a, int b, int length)
{
    static struct road *unused = roads;
    *unused = (struct road){leaving[a], b, length};
    leaving[a] = unused++;
    *unused = (struct road){leaving[b], a, length + random_below(5)};
    leaving[b] = unused++;
}

STAGE void build_map(void)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            if (x && random_below(8)) /* some streets are closed, but no avenue */
                connect(y * SIDE + x, y * SIDE + x - 1, 10 + random_below(90));
            else if (x && !y)
                connect(x, x - 1, 200);
            if (y)
                connect(y * SIDE + x, (y - 1) * SIDE + x, 10 + random_below(90));
        }
    for (int i = 0; i < MOTORWAYS; i++)
        connect(random_below(NODES), random_below(NODES), 80 + random_below(200));
}

static void put(int at, int node)
{
    heap[at] = node;
    place[node] = at;
}

STAGE void sift_up(int at, int node)
{
    for (; at && distance[heap[(at - 1) / 2]] > distance[node]; at = (at - 1) / 2)
        put(at, heap[(at - 1) / 2]);
    put(at, node);
}

STAGE int take_nearest(void)
{
    int nearest = heap[0], last = heap[--queued], at = 0;
    for (int child; (child = 2 * at + 1) < queued; at = child) {
        if (child + 1 < queued && distance[heap[child + 1]] < distance[heap[child]])
            child++;
        if (distance[last] <= distance[heap[child]])
            break;
        put(at, heap[child]);
    }
    put(at, last);
    return nearest;
}

STAGE void find_paths(int source)
{
    for (int node = 0; node < NODES; node++)
        distance[node] = UNREACHED;
    distance[source] = 0;
    sift_up(queued++, source);
    while (queued) {
        int node = take_nearest();
        for (struct road *road = leaving[node]; road; road = road->next) {
            int through = distance[node] + road->length;
            if (through < distance[road->to]) {
                int at = distance[road->to] == UNREACHED ? queued++ : place[road->to];
                distance[road->to] = through;
                previous[road->to] = node;
                sift_up(at, road->to);
            }
        }
    }
}

STAGE void verify(int source)
{
    static bool reached[NODES];
    memset(reached, 0, sizeof reached);
    for (int node = 0; node < NODES; node++) {
        CHECK(distance[node] != UNREACHED);
        for (struct road *road = leaving[node]; road; road = road->next) {
            int slack = distance[node] + road->length - distance[road->to];
            CHECK(slack >= 0);
            reached[road->to] |= !slack && previous[road->to] == node;
        }
    }
    for (int node = 0; node < NODES; node++)
        CHECK(node == source ? distance[node] == 0 : reached[node]);
}

int main(int argc, char **argv)
{
    int queries = begin(argc, argv, 60);
    build_map();
    while (queries--) {
        int source = random_below(NODES);
        find_paths(source);
        verify(source);
        for (int node = random_below(NODES); node != source; node = previous[node])
            record(distance[node]);
    }
    return finish("dijkstra");
}
