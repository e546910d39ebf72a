// The words on the page, and what the user's actions do. Whatever comes from a dump is set as text.

const ROWS_AROUND = 7;
const LEGEND = {
  forward: 'forward',
  backward: 'backward',
  update: 'optimizer',
  start: 'communication, hidden',
  wait: 'compute waits',
};

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
let scene, timeline, order;
let chosen = {};  // A step, or a recorded node, or usually both.

function element(tag, className, text, kind) {
  const made = Object.assign(document.createElement(tag), {className, textContent: text});
  if (kind) made.style.setProperty('--colour', colour(kind));
  return made;
}

function counted(number, noun) {
  return `${number.toLocaleString('en')} ${noun}${
      number === 1           ? '' :
          noun.endsWith('h') ? 'es' :
                               's'}`;
}

function summaryOf({figures}) {
  const parts = [
    `${secondsText(figures.seconds)} ${figures.times}`,
    `${counted(figures.ops, 'op')} in ${counted(figures.kernels, 'kernel')}`,
  ];
  if (figures.collectives > 0) {
    parts.push(
        `${counted(figures.collectives, 'collective')} in ${counted(figures.launches, 'launch')}`,
        `${secondsText(figures.comm_seconds)} of communication`,
        `compute waits for ${secondsText(figures.exposed_seconds)}`);
  }
  if (figures.idle_seconds > figures.seconds / 50) {
    parts.push(`idle for ${secondsText(figures.idle_seconds)}, before the plan or in its gaps`);
  }
  return parts.join('  ·  ');
}

function detailsOf(step, node) {
  const facts = step ?
      [
        `${secondsText(step.end - step.begin)} at ${secondsText(step.begin)}`,
        `${bytesText(step.live)} alive`,
      ] :
      ['It has no step of its own: it was fused, merged or removed'];
  if (step?.kind === 'start') facts[0] += ', agreeing with the other ranks and queueing';
  if (step?.launch) {
    facts.push(`${step.launch.text} takes ${secondsText(step.launch.end - step.launch.begin)}`);
  }
  return [
    element('div', 'call', (step ?? node).call),
    ...(step?.reasons ?? []).map(reason => element('div', 'reason', reason)),
    element('div', 'quiet', facts.join('  ·  ')),
    element('div', 'code', (step ?? node).text),
  ];
}

function showRows(id, list, centre, isChosen, choose) {
  const first = Math.max(Math.min(centre - ROWS_AROUND, list.length - 2 * ROWS_AROUND - 1), 0);
  byId(id).replaceChildren(...list.slice(first, first + 2 * ROWS_AROUND + 1).map((item, i) => {
    const row =
        element('li', isChosen && first + i === centre ? 'chosen' : '', item.text, item.kind);
    return Object.assign(row, {title: item.call, onclick: () => choose(first + i)});
  }));
}

function draw() {
  timeline.draw(scene.steps[chosen.step]);
  order.draw(chosen.step);
}

function choose(step, origin) {
  chosen = {step, origin};
  byId('details').replaceChildren(...detailsOf(scene.steps[step], scene.recorded[origin]));
  showRows('recorded', scene.recorded, origin, true, chooseRecorded);
  // A kernel has the place of the last op that was fused into it.
  const near = step ?? scene.recorded.slice(origin).find(node => node.step !== undefined)?.step;
  showRows('planned', scene.steps, near ?? 0, step !== undefined, chooseStep);
  if (step !== undefined) timeline.reveal(scene.steps[step]);
  draw();
}

function chooseStep(step) {
  if (scene.steps[step]) choose(step, scene.steps[step].origin);
}

function chooseRecorded(origin) {
  if (scene.recorded[origin]) choose(scene.recorded[origin].step, origin);
}

// It opens on the longest stall.
function showScene(number) {
  scene = unpack(data.scenes[number]);
  timeline = new Timeline(byId('timeline'), scene);
  order = new Order(byId('order'), scene);
  byId('flush').textContent = `flushed for ${scene.flush}`;
  byId('summary').textContent = summaryOf(scene);
  const length = ({begin, end}) => end - begin;
  const stalls = scene.steps.filter(step => step.launch).sort((a, b) => length(b) - length(a));
  scene.steps.length > 0 ? chooseStep(Math.max(scene.steps.indexOf(stalls[0]), 0)) :
                           chooseRecorded(0);
}

function listenToTimeline(canvas) {
  let dragged = 0;
  const redraw = () => timeline.draw(scene.steps[chosen.step]);
  canvas.onpointerdown = () => dragged = 0;
  canvas.onpointermove = event => {
    if (event.buttons !== 1) return;
    dragged += Math.abs(event.movementX);
    timeline.pan(event.movementX);
    redraw();
  };
  canvas.onclick = event =>
      dragged > 3 || chooseStep(timeline.stepAt(event.offsetX, event.offsetY));
  canvas.ondblclick = () => {
    timeline.show(0, scene.duration);
    redraw();
  };
  canvas.addEventListener('wheel', event => {
    event.preventDefault();
    timeline.zoom(event.offsetX, 1.003 ** event.deltaY);
    timeline.pan(-event.deltaX);
    redraw();
  }, {passive: false});
}

function start() {
  document.title = `${data.program} in Tarry`;
  byId('program').textContent = data.program;
  byId('legend').append(
      ...Object.entries(LEGEND).map(([kind, text]) => element('span', '', text, kind)));
  const menu = byId('scenes');
  for (const {rank, plan, runs, steady} of data.scenes) {
    const text = `rank ${rank}, plan ${plan}: ${counted(runs, 'run')}${steady ? ', steady' : ''}`;
    menu.append(element('option', '', text));
  }
  if (data.left_out > 0) {
    const text = `${data.left_out} more need --rank or --plan`;
    menu.append(Object.assign(element('option', '', text), {disabled: true}));
  }
  menu.onchange = () => showScene(menu.selectedIndex);
  listenToTimeline(byId('timeline'));
  byId('order').onclick = event => {
    const {isRecorded, index} = order.placeAt(event.offsetX, event.offsetY);
    (isRecorded ? chooseRecorded : chooseStep)(index);
  };
  document.onkeydown = event => {
    const move = {ArrowLeft: -1, ArrowRight: 1}[event.key];
    if (move && event.target !== menu) chooseStep((chosen.step ?? 0) + move);
  };
  window.onresize = draw;
  showScene(0);
}

start();
