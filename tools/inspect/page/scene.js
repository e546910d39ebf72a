// One plan of one rank, and what the two drawings share.

const GUTTER = 84;  // Pixels for the names of lanes.

const colours = new Map();
function colour(name) {
  if (!colours.has(name)) {
    colours.set(name, getComputedStyle(document.body).getPropertyValue('--' + name));
  }
  return colours.get(name);
}

function threeDigits(value, unit) {
  return `${value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

function secondsText(seconds) {
  if (seconds < 1e-3) return threeDigits(seconds * 1e6, 'µs');
  return seconds < 1 ? threeDigits(seconds * 1e3, 'ms') : threeDigits(seconds, 's');
}

function bytesText(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return power === 0 ? `${bytes} B` : threeDigits(bytes / 1024 ** power, 'KMGT'[power - 1] + 'iB');
}

// Steps and recorded nodes come as rows, with repeated texts by number, to keep the file small.
function unpack(scene) {
  const node = ([text, kind, call]) => ({text, kind: scene.texts[kind], call: scene.texts[call]});
  const recorded = scene.recorded.map(node);
  const steps = scene.steps.map((row, index) => {
    const [origin, begin, end, live, ...reasons] = row.slice(3);
    recorded[origin].step = index;
    return {
      ...node(row),
      origin,
      begin: begin * 1e-9,
      end: end * 1e-9,
      live,
      reasons: reasons.map(reason => scene.texts[reason]),
    };
  });
  for (const launch of scene.launches) {
    for (const step of [...launch.members, launch.wait]) steps[step].launch = launch;
  }
  // While the compute stream is at a start, it is waiting for the other ranks to agree.
  const stalls = steps.filter(step => step.kind === 'wait' || step.kind === 'start');
  const computeEnd = steps.length > 0 ? steps.at(-1).end : 0;
  return {
    ...scene,
    duration: Math.max(scene.duration, 1e-9),
    recorded,
    steps,
    stalls: [...stalls, {begin: computeEnd, end: scene.duration}],
  };
}

// The first of some spans, in order, that ends at or after `time`.
function firstEndingAfter(spans, time) {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (spans[middle].end < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Sizes a canvas for the screen, and gives its context in CSS pixels.
function prepare(canvas, height) {
  canvas.style.height = height + 'px';
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '12px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  return pen;
}

function fill(pen, name, x, y, width, height) {
  pen.fillStyle = colour(name);
  pen.fillRect(x, y, width, height);
}

function stroke(pen, name, alpha, ...points) {
  pen.strokeStyle = colour(name);
  pen.globalAlpha = alpha;
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
  pen.globalAlpha = 1;
}

function label(pen, name, text, x, y) {
  pen.fillStyle = colour(name);
  pen.fillText(text, x, y);
}
