// A lane for each stream, and the memory below them. It draws at most a few marks for each pixel,
// so its cost does not follow the size of the plan.

const AXIS = 22;
const LANE = 40;
const BETWEEN_LANES = 30;
const MEMORY = 64;

class Timeline {
  constructor(canvas, scene) {
    Object.assign(this, {canvas, scene, begin: 0, end: scene.duration});
    this.memoryTop = this.top(scene.lanes.length + 1) - BETWEEN_LANES / 2;
  }

  top(lane) {
    return AXIS + lane * (LANE + BETWEEN_LANES);
  }
  get width() {
    return this.canvas.clientWidth - GUTTER;
  }
  x(time) {
    return GUTTER + (time - this.begin) / (this.end - this.begin) * this.width;
  }
  time(x) {
    return this.begin + (x - GUTTER) / this.width * (this.end - this.begin);
  }

  show(begin, length) {
    length = Math.min(Math.max(length, 1e-7), this.scene.duration);
    this.begin = Math.min(Math.max(begin, 0), this.scene.duration - length);
    this.end = this.begin + length;
  }
  zoom(x, factor) {
    const fixed = this.time(x);
    this.show(fixed - (fixed - this.begin) * factor, (this.end - this.begin) * factor);
  }
  pan(pixels) {
    this.show(this.time(GUTTER - pixels), this.end - this.begin);
  }
  reveal(step) {
    const length = this.end - this.begin;
    if (step.end < this.begin || step.begin > this.end) this.show(step.begin - length / 2, length);
  }

  // A launch stands for its last member. A wait wins within two pixels, since it may have no
  // length.
  stepAt(x, y) {
    const {steps, launches} = this.scene;
    const lane = Math.floor((y - AXIS + BETWEEN_LANES / 2) / (LANE + BETWEEN_LANES));
    const isNear = span => span.begin <= this.time(x + 2) && span.end >= this.time(x - 2);
    if (lane > 0 && y < this.memoryTop) {
      return launches.find(each => each.lane === lane - 1 && isNear(each))?.members.at(-1);
    }
    const waiting = launches.find(each => isNear(steps[each.wait]));
    return waiting?.wait ?? Math.min(firstEndingAfter(steps, this.time(x)), steps.length - 1);
  }

  draw(chosen) {
    const pen = prepare(this.canvas, this.memoryTop + MEMORY + 2);
    ['compute', ...this.scene.lanes].forEach((name, lane) => {
      label(pen, 'ink', name, 0, this.top(lane) + LANE / 2);
    });
    label(pen, 'ink', 'memory', 0, this.memoryTop + MEMORY / 2 - 8);
    label(
        pen, 'quiet', bytesText(this.scene.figures.peak_bytes), 0, this.memoryTop + MEMORY / 2 + 8);
    pen.beginPath();
    pen.rect(GUTTER, 0, this.width, this.canvas.clientHeight);
    pen.clip();
    this.drawAxis(pen);
    this.drawSteps(pen);
    this.drawLaunches(pen);
    if (chosen) this.drawChoice(pen, chosen);
  }

  drawAxis(pen) {
    const rough = (this.end - this.begin) / (this.width / 110);
    const power = 10 ** Math.floor(Math.log10(rough));
    const tick = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
    const [scale, unit] = this.end < 1e-3 ? [1e6, 'µs'] : [1e3, 'ms'];
    for (let n = Math.ceil(this.begin / tick); n * tick <= this.end; ++n) {
      const x = this.x(n * tick);
      stroke(pen, 'rule', 1, [x, 4], [x, this.memoryTop + MEMORY]);
      label(pen, 'quiet', `${+ (n * tick * scale).toPrecision(10)} ${unit}`, x + 4, 10);
    }
  }

  bar(pen, name, span, top, least) {
    const left = Math.max(this.x(span.begin), 0);
    const width = Math.min(this.x(span.end), this.canvas.clientWidth) - left;
    fill(pen, name, left, top, Math.max(width > 4 ? width - 1 : width, least), LANE);
  }

  drawSteps(pen) {
    const {steps, figures} = this.scene;
    const floor = this.memoryTop + MEMORY;
    const curve = [];
    for (let i = firstEndingAfter(steps, this.begin); i < steps.length;) {
      const step = steps[i];
      if (step.begin > this.end) break;
      // The steps that end within the same pixel are drawn as this one.
      const next = Math.max(i + 1, firstEndingAfter(steps, this.time(this.x(step.begin) + 0.5)));
      const span = {begin: step.begin, end: steps[next - 1].end};
      let live = 0;
      while (i < next) live = Math.max(live, steps[i++].live);
      const y = floor - live / Math.max(figures.peak_bytes, 1) * (MEMORY - 4);
      curve.push([this.x(span.begin), y], [this.x(span.end), y]);
      this.bar(pen, step.kind === 'start' ? 'wait' : step.kind, span, this.top(0), 0);
    }
    if (curve.length === 0) return;
    pen.beginPath();
    for (const [x, y] of [[curve[0][0], floor], ...curve, [curve.at(-1)[0], floor]])
      pen.lineTo(x, y);
    pen.fillStyle = colour('memory');
    pen.fill();
    stroke(pen, 'memory-line', 1, ...curve);
  }

  drawLaunches(pen) {
    const {launches, stalls, steps} = this.scene;
    const drawnUntil = [];
    for (const launch of launches) {
      const isInView = Math.max(launch.end, steps[launch.wait].end) >= this.begin &&
          steps[launch.from].begin <= this.end;
      if (!isInView || this.x(launch.end) < drawnUntil[launch.lane] + 1) continue;
      drawnUntil[launch.lane] = this.x(launch.end);
      const top = this.top(launch.lane + 1);
      this.drawEdges(pen, launch, 0.45);
      this.bar(pen, 'start', launch, top, 1.5);
      for (let i = firstEndingAfter(stalls, launch.begin); stalls[i]?.begin < launch.end; ++i) {
        const exposed = {
          begin: Math.max(stalls[i].begin, launch.begin),
          end: Math.min(stalls[i].end, launch.end),
        };
        this.bar(pen, 'wait', exposed, top, 0);
      }
      this.nameLaunch(pen, launch, top);
    }
  }

  nameLaunch(pen, launch, top) {
    const left = Math.max(this.x(launch.begin), GUTTER) + 4;
    const fits = text => pen.measureText(text).width < this.x(launch.end) - left - 4;
    const text = [launch.text, launch.text.split(' ')[0]].find(fits);
    pen.fillStyle = '#fff';
    if (text) pen.fillText(text, left, top + LANE / 2);
  }

  drawEdges(pen, launch, alpha) {
    const [from, wait] = [this.scene.steps[launch.from], this.scene.steps[launch.wait]];
    const [above, below] = [this.top(0) + LANE, this.top(launch.lane + 1)];
    stroke(pen, 'start', alpha, [this.x(from.end), above], [this.x(launch.begin), below]);
    stroke(pen, 'wait', alpha, [this.x(launch.end), below], [this.x(wait.end), above]);
    fill(pen, 'wait', this.x(wait.end) - 0.75, above - 8, 1.5, 8);
  }

  drawChoice(pen, step) {
    const outline = (span, top) => {
      pen.strokeStyle = colour('ink');
      pen.strokeRect(this.x(span.begin), top - 1, this.x(span.end) - this.x(span.begin), LANE + 2);
    };
    pen.lineWidth = 1.5;
    outline(step, this.top(0));
    if (!step.launch) return;
    outline(step.launch, this.top(step.launch.lane + 1));
    this.drawEdges(pen, step.launch, 1);
  }
}
