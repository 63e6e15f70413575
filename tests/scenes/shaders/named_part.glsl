uint square(uint side) {
    uint area = side * side;
    return area;
}
