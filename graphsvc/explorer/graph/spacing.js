// The library's layout knows neither the shape of the canvas nor the size of a label.

const ROUNDS = 200;

/** Moves boxes {x, y, width, height} so that they fill that aspect ratio, and none overlaps. */
export function spread(boxes, aspect) {
  const span = (axis) =>
    Math.max(...boxes.map((box) => box[axis])) - Math.min(...boxes.map((box) => box[axis])) + 100;
  const stretch = Math.min(2.2, (aspect * span("y")) / span("x"));
  for (const box of boxes) {
    box.x *= stretch ** 0.75;
    box.y /= stretch ** 0.25;
  }
  for (let round = 0, moved = true; moved && round < ROUNDS; round++) {
    moved =
      boxes.flatMap((box, index) => boxes.slice(0, index).filter((other) => part(box, other)))
        .length > 0;
  }
  return boxes;
}

function part(a, b) {
  const across = (a.width + b.width) / 2 - Math.abs(a.x - b.x);
  const down = (a.height + b.height) / 2 - Math.abs(a.y + a.height / 2 - b.y - b.height / 2);
  if (across <= 0 || down <= 0) return false;
  const [axis, overlap] = across < 1.5 * down ? ["x", across] : ["y", down];
  const step = (Math.sign(a[axis] - b[axis]) || 1) * (overlap / 2 + 1);
  a[axis] += step;
  b[axis] -= step;
  return true;
}
