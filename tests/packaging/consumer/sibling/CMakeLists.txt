# Another directory of the same build finds the package first, and the two share one engine.
find_package(conform REQUIRED)
