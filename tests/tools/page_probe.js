// Uses the page as a person would, and leaves what it saw in an attribute of the body.
{
  const text = id => document.getElementById(id).textContent;
  const canvas = document.getElementById('timeline');
  const send = (target, Kind, type, x, y, more) => {
    const {left, top} = target.getBoundingClientRect();
    target.dispatchEvent(new Kind(type, {clientX: left + x, clientY: top + y, ...more}));
    return text('details');
  };
  const opaquePixels = y => {
    const {data} = canvas.getContext('2d').getImageData(GUTTER, y, timeline.width, 1);
    return data.filter((value, i) => i % 4 === 0 && value < 240 && data[i + 3] > 200).length;
  };

  const began = performance.now();
  const [launch] = scene.launches;
  const seen = {
    program: text('program'),
    summary: text('summary'),
    scenes: document.getElementById('scenes').length,
    computePixels: opaquePixels(timeline.top(0) + 5),
    commPixels: opaquePixels(timeline.top(1) + 5),
    memoryPixels: opaquePixels(timeline.memoryTop + MEMORY - 3),
    afterClickOnLaunch: send(
        canvas, MouseEvent, 'click', timeline.x((launch.begin + launch.end) / 2),
        timeline.top(1) + 5),
    afterClickOnWait: send(
        canvas, MouseEvent, 'click', timeline.x(scene.steps[launch.wait].end), timeline.top(0) + 5),
  };
  document.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft'}));
  seen.afterArrowKey = text('details');
  seen.afterClickOnFirstRecorded =
      send(document.getElementById('order'), MouseEvent, 'click', GUTTER, 5);
  send(canvas, WheelEvent, 'wheel', 500, 30, {deltaY: -400});
  seen.shareInViewAfterWheel = (timeline.end - timeline.begin) / scene.duration;
  seen.millisecondsBeforeFirstAction = began;
  seen.millisecondsForFiveActions = performance.now() - began;

  const menu = document.getElementById('scenes');
  menu.selectedIndex = data.scenes.length - 1;
  menu.dispatchEvent(new Event('change'));
  seen.summaryOfLastScene = text('summary');
  seen.requests = performance.getEntriesByType('resource').length;
  seen.hasMarkupRun = 'wasRun' in window || document.images.length > 0;
  document.body.dataset.seen =
      btoa(String.fromCharCode(...new TextEncoder().encode(JSON.stringify(seen))));
}
