// Virtual calls, templates, overloads and an exception.
#include <algorithm>
#include <memory>
#include <vector>

#include "driver.h"

namespace geometry {

struct Shape {
    virtual ~Shape() = default;
    virtual int area() const = 0;
    virtual bool covers(int x, int y) const = 0;
};

struct Box : Shape {
    int width, height;
    Box(int width, int height) : width(width), height(height) {}
    int area() const override { return width * height; }
    bool covers(int x, int y) const override { return x < width && y < height; }
};

struct Disc : Shape {
    int radius;
    explicit Disc(int radius) : radius(radius) {}
    int area() const override { return radius * radius * 355 / 113; }
    bool covers(int x, int y) const override { return x * x + y * y < radius * radius; }
};

struct Wedge : Box {
    using Box::Box;
    int area() const override { return Box::area() / 2; }
    bool covers(int x, int y) const override { return x * height + y * width < Box::area(); }
};

struct Empty {};
using Scene = std::vector<std::unique_ptr<Shape>>;

[[gnu::noinline]] int coverage(const Shape &shape)
{
    int cells = 0;
    for (int y = 0; y < 16; y++)
        for (int x = 0; x < 16; x++)
            cells += shape.covers(x, y);
    return cells;
}

[[gnu::noinline]] int coverage(const Scene &scene)
{
    if (scene.empty())
        throw Empty();
    int cells = 0;
    for (auto &shape : scene)
        cells += coverage(*shape);
    return cells;
}

} // namespace geometry

int main(int argc, char **argv)
{
    using namespace geometry;
    Scene scene;
    for (int count = 8 * begin(argc, argv, 60); count--;) {
        int a = 1 + random16() % 16, b = 1 + random16() % 16;
        switch (random16() % 3) {
        case 0: scene.push_back(std::make_unique<Box>(a, b)); break;
        case 1: scene.push_back(std::make_unique<Disc>(a)); break;
        default: scene.push_back(std::make_unique<Wedge>(a, b));
        }
    }
    std::sort(scene.begin(), scene.end(), [](auto &a, auto &b) { return a->area() < b->area(); });
    int cells = coverage(scene);
    absorb(&cells, sizeof cells);
    try {
        coverage(Scene());
    } catch (Empty) {
        return finish(0);
    }
    return finish(1);
}
