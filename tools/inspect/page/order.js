// The recorded order above the planned one, with a line for each op that joins its two places.

const STRIP = 14;
const BETWEEN_STRIPS = 62;
const MOST_LINES = 1200;

class Order {
  constructor(canvas, scene) {
    Object.assign(this, {canvas, scene});
  }

  get width() {
    return this.canvas.clientWidth - GUTTER;
  }
  x(index, list) {
    return GUTTER + (index + 0.5) / list.length * this.width;
  }

  // Says which list, and where in it.
  placeAt(x, y) {
    const isRecorded = y < STRIP + BETWEEN_STRIPS / 2;
    const {length} = isRecorded ? this.scene.recorded : this.scene.steps;
    const index = Math.floor((x - GUTTER) / this.width * length);
    return {isRecorded, index: Math.min(Math.max(index, 0), length - 1)};
  }

  draw(chosen) {
    const {steps, recorded} = this.scene;
    const pen = prepare(this.canvas, 2 * STRIP + BETWEEN_STRIPS + 2);
    this.drawStrip(pen, 'recorded', recorded, 0);
    this.drawStrip(pen, 'planned', steps, STRIP + BETWEEN_STRIPS);
    const communicates = index => ['start', 'wait'].includes(steps[index].kind);
    const all = [...steps.keys()];
    for (const [indices, alpha] of [
             [all.filter(index => !communicates(index)), 0.25], [all.filter(communicates), 0.7]]) {
      const stride = Math.ceil(indices.length / MOST_LINES);
      for (let i = 0; i < indices.length; i += stride) {
        this.drawLine(pen, indices[i], steps[indices[i]].kind, alpha);
      }
    }
    pen.lineWidth = 2;
    if (chosen !== undefined) this.drawLine(pen, chosen, 'ink', 1);
  }

  drawStrip(pen, name, list, top) {
    label(pen, 'ink', name, 0, top + STRIP / 2);
    const stride = Math.max(1, Math.floor(list.length / this.width));
    const width = this.width / list.length * stride;
    for (let i = 0; i < list.length; i += stride) {
      fill(pen, list[i].kind, this.x(i - 0.5, list), top, width + 0.5, STRIP);
    }
  }

  drawLine(pen, index, name, alpha) {
    const {steps, recorded} = this.scene;
    stroke(
        pen, name, alpha, [this.x(steps[index].origin, recorded), STRIP],
        [this.x(index, steps), STRIP + BETWEEN_STRIPS]);
  }
}
