/* Routines of known growth that played no part in choosing the fit's thresholds. */
#include <stdlib.h>
#include <string.h>
#define APART __attribute__((noipa))

struct item { struct item *next; int key; };
static int a[4096], b[4096], c[4096];
static char text[2048], other[2048];
static struct item items[1024];

/* n */
APART int histogram(int n) { int h[16] = {0}; while (n--) h[a[n] & 15]++; return h[3]; }
/* n */
APART int crc_bits(int n) { unsigned r = 0; while (n--) { r ^= a[n]; for (int k = 0; k < 32; k++) r = r >> 1 ^ -(r & 1) & 0xedb88320; } return r; }
/* n */
APART int fir(int n) { for (int i = 8; i < n; i++) { int s = 0; for (int k = 0; k < 8; k++) s += a[i - k] * k; b[i] = s; } return b[8]; }
/* n */
APART int list_length(struct item *p) { int n = 0; for (; p; p = p->next) n++; return n; }
/* n */
APART void transpose(int m) { for (int i = 0; i < m; i++) for (int j = 0; j < m; j++) b[j * m + i] = a[i * m + j]; }
static int compare(const void *x, const void *y) { return *(const int *)x - *(const int *)y; }
/* n log n */
APART void library_sort(int n) { qsort(a, n, sizeof *a, compare); }
/* n log n */
APART void quicksort(int *v, int n) {
    if (n < 2) return;
    int last = 0, pivot = v[0];
    for (int i = 1; i < n; i++) if (v[i] < pivot) { int t = v[i]; v[i] = v[++last]; v[last] = t; }
    v[0] = v[last]; v[last] = pivot;
    quicksort(v, last); quicksort(v + last + 1, n - last - 1);
}
/* n log n */
APART void hadamard(int n) { for (int h = 1; h < n; h *= 2) for (int i = 0; i < n; i += 2 * h) for (int j = i; j < i + h; j++) { int x = a[j], y = a[j + h]; a[j] = x + y; a[j + h] = x - y; } }
/* n log n */
APART void scan_by_doubling(int n) { for (int d = 1; d < n; d *= 2) for (int i = n - 1; i >= d; i--) a[i] += a[i - d]; }
/* n^1.5 */
APART void eliminate(int m) { for (int k = 0; k < m; k++) for (int i = k + 1; i < m; i++) for (int j = k; j < m; j++) a[i * m + j] ^= a[k * m + j] * 3; }
/* n^1.5 */
APART void square(int m) { for (int i = 0; i < m; i++) for (int j = 0; j < m; j++) { c[i * m + j] = 0; for (int k = 0; k < m; k++) c[i * m + j] += a[i * m + k] * a[k * m + j]; } }
/* n^2 */
APART void bubble_sort(int n) { for (int i = n; i > 1; i--) for (int j = 1; j < i; j++) if (a[j - 1] > a[j]) { int t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; } }
/* n^2 */
APART void append_letters(int n) { other[0] = 0; for (int i = 0; i < n; i++) strncat(other, text + i, 1); }
/* n^2 */
APART int drop_repeats(int n) { int kept = 0; for (int i = 0; i < n; i++) { int j = 0; while (j < kept && b[j] != a[i]) j++; if (j == kept) b[kept++] = a[i]; } return kept; }
/* n^2 */
APART int index_list(int n) { int s = 0; for (int i = 0; i < n; i++) { struct item *p = items; for (int k = i; k--;) p = p->next; s += p->key; } return s; }
/* n^2 */
APART int edit_distance(int n) {
    for (int j = 0; j <= n; j++) b[j] = j;
    for (int i = 1; i <= n; i++) for (int j = 1, corner = b[0]++; j <= n; j++) {
        int best = corner + (text[i] != text[1000 + j]);
        corner = b[j];
        if (corner < best) best = corner + 1;
        b[j] = b[j - 1] < best ? b[j - 1] + 1 : best;
    }
    return b[n];
}
/* n^3 */
APART int three_sum(int n) { int f = 0; for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) for (int k = 0; k < j; k++) f += a[i] + a[j] == a[k]; return f; }
/* n^3 */
APART int chain_order(int n) {
    for (int span = 0; span < n; span++) for (int i = 0, j = span; j < n; i++, j++) {
        int best = span > 1 ? 1 << 30 : 0;
        for (int k = i + 1; k < j; k++) { int cost = b[i * n + k] + b[k * n + j] + (a[i] * a[k] * a[j] & 255); if (cost < best) best = cost; }
        b[i * n + j] = best;
    }
    return b[n - 1];
}

static int fresh(int n) { for (int i = 0; i < n; i++) a[i] = rand() >> 8; return n; }

int main(void) {
    for (int i = 0; i < 2047; i++) text[i] = 'a' + rand() % 26;
    for (int step = 1; step <= 8; step++) {
        int n = 8 << step - 1, m = 3 * step, small = 20 * step;
        for (int i = 0; i < n; i++) items[i].next = i + 1 < n ? items + i + 1 : 0;
        histogram(fresh(n)); crc_bits(n); fir(n); list_length(items); hadamard(n); scan_by_doubling(n);
        library_sort(fresh(n)); quicksort(a, fresh(n));
        fresh(m * m); transpose(m); square(m); eliminate(m);
        drop_repeats(fresh(small)); bubble_sort(small); append_letters(2 * small); edit_distance(small);
        for (int i = 0; i < small; i++) items[i].next = items + i + 1;
        index_list(small); three_sum(fresh(6 * step)); chain_order(5 * step);
    }
    return 0;
}
