// Displays precomputed frames. A slide has one or two views; a view has a variant for each state of its controls; a
// variant has a frame for each stored step. Markup in the payload is already escaped; other strings are set as text.

const MIN_SWIPE_PX = 60;
const MAX_PICK_DISTANCE = 26; // In the plot's logical pixels.
const MAX_FRAME_MS = 700;
const MAX_PLAYBACK_MS = 12000;

const getElement = (id) => document.getElementById(id);
const portraitQuery = matchMedia("(orientation: portrait)");
const { slides, fragments } = await decodePayload();
const answers = slides.map(createAnswer);
let slideIndex = 0;
let controlState = [];
let frameIndex = 0;
let passedPauseCount = 0;
let playbackTimer = null;
let swipeStart = null;

async function decodePayload() {
  const bytes = Uint8Array.from(atob(getElement("payload").textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function createAnswer() {
  return { text: "", choiceIndex: undefined, rows: new Set(), feedback: "", isClosed: false };
}

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const isQuestionOpen = () => Boolean(slides[slideIndex].question) && !answers[slideIndex].isClosed;
const getView = () => slides[slideIndex][isQuestionOpen() ? "question" : "main"];
const getVariant = () => getView().variants[controlState.join()];
const getFrame = () => getVariant().frames[frameIndex];
const getLayoutIndex = () => (portraitQuery.matches ? getFrame().plots.length - 1 : 0);
const getTargets = () => getFrame().targets?.[getLayoutIndex()] ?? [];
const countPauses = () => (isQuestionOpen() ? 0 : Number(getElement("caption").lastElementChild?.dataset.pause ?? 0));
const findNextStop = () => getVariant().stops.find((stop) => stop > frameIndex);
const findPreviousStop = () => getVariant().stops.findLast((stop) => stop < frameIndex);

/** Set the content of the element `id` to `markup`, and fill each drawing in it with its shared layers. */
function setMarkup(id, markup) {
  const element = getElement(id);
  if (element.displayedMarkup === markup) return;
  element.innerHTML = element.displayedMarkup = markup;
  for (const svg of element.querySelectorAll("svg[data-fragments]")) {
    svg.innerHTML = svg.dataset.fragments.split(" ").map((index) => fragments[index]).join("");
  }
}

function showSlide(index) {
  if (!(index in slides)) return;
  stopPlayback();
  slideIndex = index;
  controlState = getView().initialState;
  frameIndex = getVariant().initialIndex ?? getVariant().stops[0];
  passedPauseCount = 0;
  getElement("slide-list").value = index;
  getElement("controls").replaceChildren(...getView().controls.map(createControl));
  renderQuestion();
  renderFrame();
  getElement("slide").scrollTop = getElement("text").scrollTop = 0;
}

function renderFrame() {
  const frame = getFrame();
  const { frames, readings } = getVariant();
  setMarkup("plot", fragments[frame.plots[getLayoutIndex()]] ?? "");
  for (const id of ["title", "caption", "highlights"]) setMarkup(id, fragments[frame[id]]);
  setMarkup("sidebar", frame.sidebar.map((index) => fragments[index]).join(""));
  for (const paragraph of getElement("caption").children) {
    paragraph.style.visibility = isQuestionOpen() || paragraph.dataset.pause <= passedPauseCount ? "" : "hidden";
  }
  getElement("figure").hidden = !frame.plots.length;
  getElement("figure").classList.toggle("wide", frame.plots.length > 1);
  getElement("timeline").hidden = frames.length < 2;
  Object.assign(getElement("step"), { max: frames.length - 1, value: frameIndex, ariaValueText: frame.stepLabel });
  getElement("step-label").textContent = frame.stepLabel;
  readings.forEach(renderReading);
  renderTargets();
  const hasNextState = isQuestionOpen() || passedPauseCount < countPauses() || findNextStop() !== undefined;
  getElement("next").disabled = !hasNextState && slideIndex === slides.length - 1;
  getElement("back").disabled = !slideIndex && !passedPauseCount && findPreviousStop() === undefined;
}

function createControl({ label, options, isSlider }, controlIndex) {
  const input = isSlider
    ? createElement("input", { type: "range", min: 0, max: options.length - 1 })
    : createElement("select", {}, ...options.map((text, index) => new Option(text, index)));
  input.addEventListener(isSlider ? "input" : "change", () => setControl(controlIndex, Number(input.value)));
  return createElement("label", {}, label, input, createElement("output", { hidden: !isSlider }));
}

/** Display `reading`, an option index and a text, in the control at `controlIndex`. A null `reading` disables it. */
function renderReading(reading, controlIndex) {
  const [input, output] = getElement("controls").children[controlIndex].children;
  input.disabled = !reading;
  if (reading) input.value = reading[0];
  output.textContent = reading?.[1] ?? "";
  input.ariaValueText = output.textContent || null;
}

/** Select `optionIndex` in the control at `controlIndex`. The other controls are reset if no variant combines them. */
function setControl(controlIndex, optionIndex) {
  const { step } = getFrame();
  const isAtLastFrame = frameIndex === getVariant().frames.length - 1;
  const replaceOption = (state) => state.map((option, index) => (index === controlIndex ? optionIndex : option));
  controlState = replaceOption(controlState);
  if (!getVariant()) controlState = replaceOption(getView().initialState);
  const { frames } = getVariant();
  frameIndex = isAtLastFrame ? frames.length - 1 : Math.max(frames.findLastIndex((frame) => frame.step <= step), 0);
  renderFrame();
}

function showFrame(index) {
  frameIndex = index;
  renderFrame();
}

function stopPlayback() {
  clearInterval(playbackTimer);
  playbackTimer = null;
  getElement("play").textContent = "Play";
}

function togglePlayback() {
  const frameCount = getVariant().frames.length;
  if (playbackTimer || frameCount < 2) return stopPlayback();
  if (frameIndex === frameCount - 1) showFrame(0);
  getElement("play").textContent = "Pause";
  playbackTimer = setInterval(() => {
    const lastIndex = getVariant().frames.length - 1;
    showFrame(Math.min(frameIndex + 1, lastIndex));
    if (frameIndex === lastIndex) stopPlayback();
  }, Math.min(MAX_FRAME_MS, MAX_PLAYBACK_MS / frameCount));
}

/** Reveal the answer, or else the next line of the caption, the next step or the next slide. */
function navigateForward() {
  stopPlayback();
  if (isQuestionOpen()) closeQuestion("");
  else if (passedPauseCount < countPauses()) {
    passedPauseCount += 1;
    renderFrame();
    getElement("caption").querySelector(`[data-pause="${passedPauseCount}"]`).scrollIntoView({ block: "nearest" });
  } else if (findNextStop() !== undefined) showFrame(findNextStop());
  else showSlide(slideIndex + 1);
}

function navigateBackward() {
  stopPlayback();
  if (findPreviousStop() !== undefined) showFrame(findPreviousStop());
  else if (passedPauseCount) {
    passedPauseCount -= 1;
    renderFrame();
  } else showSlide(slideIndex - 1);
}

function renderQuestion() {
  const { answerKey } = slides[slideIndex];
  const answer = answers[slideIndex];
  const { prompt, choices, formatHint } = getView();
  const isOpen = isQuestionOpen();
  setMarkup("prompt", prompt);
  getElement("question").hidden = !answerKey;
  if (!answerKey) return;
  const formatChoice = (markup, index) => `<label><input type="radio" name="choice" value="${index}"><span>${markup}</span></label>`;
  const textField = `<input type="text" aria-label="Your answer" placeholder="${formatHint}" autocomplete="off" autocapitalize="off">`;
  setMarkup("answer", isOpen && answerKey.kind === "number" ? textField : choices.map(formatChoice).join(""));
  getElement("answer").querySelectorAll("input").forEach((input, index) => {
    if (input.type === "text") input.value = answer.text;
    else input.checked = index === (isOpen ? answer.choiceIndex : answerKey.correctIndex);
    if (input.type === "radio") input.parentElement.hidden = !isOpen && !input.checked;
  });
  getElement("feedback").textContent = answer.feedback;
  getElement("check").hidden = !isOpen || answerKey.kind === "reveal";
  getElement("unchecked-note").hidden = !isOpen || answerKey.kind !== "reveal";
  getElement("reveal").hidden = !isOpen;
  getElement("retry").hidden = isOpen;
}

function closeQuestion(feedback) {
  Object.assign(answers[slideIndex], { isClosed: true, feedback });
  showSlide(slideIndex);
}

function checkAnswer(event) {
  event.preventDefault();
  const { answerKey } = slides[slideIndex];
  if (!isQuestionOpen()) return;
  const errorMessage = ANSWER_CHECKS[answerKey.kind](answerKey, answers[slideIndex]);
  if (errorMessage) getElement("feedback").textContent = answers[slideIndex].feedback = errorMessage;
  else closeQuestion("Right.");
}

/** Add a checkbox over each point that can be picked. */
function renderTargets() {
  const svg = getElement("plot").firstElementChild;
  svg?.querySelector(".targets")?.remove();
  svg?.setAttribute("role", getTargets().length ? "group" : "img");
  if (!getTargets().length) return;
  const circles = getTargets().map(([row, x, y]) =>
    `<circle class="target" cx="${x}" cy="${y}" r="11" data-row="${row}" tabindex="0" role="checkbox"
      aria-label="Point ${row + 1}" aria-checked="${answers[slideIndex].rows.has(row)}"/>`);
  svg.insertAdjacentHTML("beforeend", `<g class="targets">${circles.join("")}</g>`);
}

function toggleRow(row) {
  const { rows } = answers[slideIndex];
  if (!rows.delete(row)) rows.add(row);
  getElement("plot").querySelector(`[data-row="${row}"]`).setAttribute("aria-checked", rows.has(row));
}

/** Toggle the point nearest to the click `event`, and every point that coincides with it. */
function pickNearestPoint(event) {
  if (!getTargets().length) return;
  const inverseMatrix = getElement("plot").firstElementChild.getScreenCTM().inverse();
  const position = new DOMPoint(event.clientX, event.clientY).matrixTransform(inverseMatrix);
  const distances = getTargets().map(([, x, y]) => Math.hypot(x - position.x, y - position.y));
  const minDistance = distances.reduce((first, second) => Math.min(first, second), MAX_PICK_DISTANCE);
  const nearestRows = getTargets().filter((_, index) => distances[index] === minDistance).map(([row]) => row);
  const solutionRows = nearestRows.filter((row) => slides[slideIndex].answerKey.acceptedSets?.[0].includes(row));
  (solutionRows.length ? solutionRows : nearestRows).forEach(toggleRow); // A tap cannot separate coincident points.
}

function handleKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.dataset.row && (key === " " || key === "Enter")) toggleRow(Number(target.dataset.row));
  else if (target.matches("input, select") && !key.startsWith("Page")) return;
  else if (key === "PageDown" || key === "ArrowRight") event.shiftKey ? showSlide(slideIndex + 1) : navigateForward();
  else if (key === "PageUp" || key === "ArrowLeft") event.shiftKey ? showSlide(slideIndex - 1) : navigateBackward();
  else if (key === " " && !target.matches("button")) togglePlayback();
  else return;
  event.preventDefault();
}

function startSwipe(event) {
  const scrollableCard = event.target.closest(".card");
  const isReserved = event.target.closest("input, select") || scrollableCard?.scrollWidth > scrollableCard?.clientWidth;
  swipeStart = event.touches.length === 1 && !isReserved && visualViewport.scale < 1.05 ? event.touches[0] : null;
}

/** Turn the slide if the touch `event` ends a horizontal swipe. A swipe never reveals an answer. */
function finishSwipe(event) {
  if (!swipeStart) return;
  const deltaX = event.changedTouches[0].clientX - swipeStart.clientX;
  const deltaY = event.changedTouches[0].clientY - swipeStart.clientY;
  if (Math.abs(deltaX) < Math.max(MIN_SWIPE_PX, 2 * Math.abs(deltaY))) return;
  if (deltaX < 0 && passedPauseCount < countPauses()) navigateForward();
  else showSlide(slideIndex - Math.sign(deltaX));
}

function formatSlideLabel(slide, index) {
  const view = slide.question ?? slide.main;
  const titleMarkup = fragments[view.variants[view.initialState.join()].frames[0].title];
  const heading = createElement("div", { innerHTML: titleMarkup });
  for (const svg of heading.querySelectorAll("svg")) svg.replaceWith(svg.getAttribute("aria-label"));
  return `${index + 1} / ${slides.length}  ${heading.textContent}`;
}

function addEventListeners() {
  const addListener = (id, type, listener) => getElement(id).addEventListener(type, listener);
  addListener("next", "click", navigateForward);
  addListener("back", "click", navigateBackward);
  addListener("play", "click", togglePlayback);
  addListener("plot", "click", pickNearestPoint);
  addListener("question", "submit", checkAnswer);
  addListener("reveal", "click", () => closeQuestion(""));
  addListener("retry", "click", () => {
    answers[slideIndex] = createAnswer();
    showSlide(slideIndex);
  });
  addListener("answer", "input", ({ target }) => {
    Object.assign(answers[slideIndex], target.type === "radio" ? { choiceIndex: Number(target.value) } : { text: target.value });
  });
  addListener("step", "input", ({ target }) => {
    stopPlayback();
    showFrame(Number(target.value));
  });
  addListener("slide-list", "change", ({ target }) => showSlide(Number(target.value)));
  addListener("slide", "touchstart", startSwipe);
  addListener("slide", "touchend", finishSwipe);
  document.addEventListener("keydown", handleKey);
  portraitQuery.addEventListener("change", renderFrame);
}

addEventListeners();
getElement("slide-list").append(...slides.map((slide, index) => new Option(formatSlideLabel(slide, index), index)));
getElement("slide-list").hidden = slides.length === 1;
getElement("fallback").hidden = slides.length > 0;
getElement("slide").hidden = getElement("navigation").hidden = !slides.length;
showSlide(0);
