// From the first view to the second, bit for bit.
fn work(index: u32) {
    let places = locate(index);
    result[places.y] = source[places.x];
}
