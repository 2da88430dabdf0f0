/* Inverts matrices of several orders in software floating point. The product of a matrix and its
   inverse must be the identity. */
#include <math.h>

#include "workload.h"

#define MAX_ORDER 10

typedef float Matrix[MAX_ORDER][MAX_ORDER];

/* One large value in each row and column keeps the matrix far from singular. */
STAGE void fill(Matrix a, int order)
{
    for (int row = 0, large = random_below(order); row < order; row++) {
        for (int column = 0; column < order; column++)
            a[row][column] = (random_below(2001) - 1000) * 0.001f;
        a[row][large] += 2 * order;
        large = large + 1 == order ? 0 : large + 1;
    }
}

/* LU decomposition in place, with partial pivoting. `rows` receives the order of the rows. */
STAGE void decompose(Matrix a, int *rows, int order)
{
    for (int row = 0; row < order; row++)
        rows[row] = row;
    for (int k = 0; k < order; k++) {
        int best = k;
        for (int row = k + 1; row < order; row++)
            if (fabsf(a[rows[row]][k]) > fabsf(a[rows[best]][k]))
                best = row;
        int chosen = rows[best];
        rows[best] = rows[k];
        rows[k] = chosen;
        for (int row = k + 1; row < order; row++) {
            float *line = a[rows[row]], factor = line[k] /= a[chosen][k];
            for (int column = k + 1; column < order; column++)
                line[column] -= factor * a[chosen][column];
        }
    }
}

/* Solves for one column of the inverse. */
STAGE void substitute(Matrix lu, const int *rows, int order, Matrix inverse, int column)
{
    for (int row = 0; row < order; row++) {
        float sum = rows[row] == column;
        for (int k = 0; k < row; k++)
            sum -= lu[rows[row]][k] * inverse[k][column];
        inverse[row][column] = sum;
    }
    for (int row = order; row--;) {
        float sum = inverse[row][column];
        for (int k = row + 1; k < order; k++)
            sum -= lu[rows[row]][k] * inverse[k][column];
        inverse[row][column] = sum / lu[rows[row]][row];
    }
}

STAGE void multiply(Matrix a, Matrix b, Matrix product, int order)
{
    for (int row = 0; row < order; row++)
        for (int column = 0; column < order; column++) {
            float sum = 0;
            for (int k = 0; k < order; k++)
                sum += a[row][k] * b[k][column];
            product[row][column] = sum;
        }
}

int main(int argc, char **argv)
{
    static Matrix a, work, inverse;
    int rows[MAX_ORDER], order = 4;
    for (int rounds = begin(argc, argv, 36); rounds--; order = order < MAX_ORDER ? order + 1 : 3) {
        fill(a, order);
        memcpy(work, a, sizeof a);
        decompose(work, rows, order);
        for (int column = 0; column < order; column++)
            substitute(work, rows, order, inverse, column);
        multiply(a, inverse, work, order);
        for (int row = 0; row < order; row++)
            for (int column = 0; column < order; column++)
                CHECK(fabsf(work[row][column] - (row == column)) < 1e-5f);
        record((int32_t)(inverse[0][0] * 1e6f));
    }
    return finish("matrix");
}
