// Compares an answer with the stored answer key. Each check returns an error message, or "" if the answer is correct.

const { sqrt, exp, log, abs, sin, cos, tanh } = Math;
const FUNCTIONS = new Map(Object.entries({ sqrt, "√": sqrt, exp, log, ln: log, abs, sin, cos, tanh }));
const CONSTANTS = new Map(Object.entries({ pi: Math.PI, "π": Math.PI, e: Math.E }));

/** Return the value of the arithmetic expression `text`, or NaN if `text` is invalid. */
function evaluateExpression(text) {
  const normalizedText = text.toLowerCase().replace(/[−–]/g, "-").replace(/[×·]/g, "*").replace(/÷/g, "/")
    .replace(/\*\*/g, "^").replace(/²/g, "^2").replace(/(\d),(\d)/g, "$1.$2");
  const tokens = normalizedText.match(/(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]+|\S/g) ?? [];
  const acceptToken = (token) => tokens[0] === token && Boolean(tokens.shift());

  function parseSum() {
    let sum = parseProduct();
    while (tokens[0] === "+" || tokens[0] === "-") sum += parseProduct();
    return sum;
  }
  function parseProduct() {
    let product = parsePower();
    for (;;) {
      if (acceptToken("/")) product /= parsePower();
      else if (acceptToken("*") || /^[a-z(√π]/.test(tokens[0] ?? "")) product *= parsePower();
      else return product;
    }
  }
  function parsePower() {
    if (acceptToken("-")) return -parsePower();
    if (acceptToken("+")) return parsePower();
    const base = parseOperand();
    return acceptToken("^") ? base ** parsePower() : base;
  }
  function parseOperand() {
    const token = tokens.shift();
    if (FUNCTIONS.has(token)) return FUNCTIONS.get(token)(parseOperand());
    if (token !== "(") return CONSTANTS.get(token) ?? Number(token);
    const sum = parseSum();
    return acceptToken(")") ? sum : NaN;
  }
  const value = parseSum();
  return tokens.length ? NaN : value;
}

/** Return half a unit in the last decimal digit of `text`, or 0 if `text` is not a decimal fraction. */
function computeRoundingBound(text) {
  const decimalCount = text.match(/^\s*[-−+]?\d*[.,](\d+)\s*$/)?.[1].length;
  return decimalCount ? 0.5 * 10 ** -decimalCount : 0;
}

function appendHint(message, answerKey) {
  return message && `${message} ${answerKey.hint}`.trim();
}

function checkChoice(answerKey, answer) {
  if (answer.choiceIndex === undefined) return "No choice is selected. Choose an answer first.";
  return answer.choiceIndex === answerKey.correctIndex ? "" : appendHint("Not that one.", answerKey);
}

function checkNumber(answerKey, answer) {
  const { expectedValues, tolerance, nearMisses } = answerKey;
  const text = answer.text.split("=").pop().trim();
  if (!text) return "The answer field is empty. Type an answer first.";
  const valueTexts = expectedValues.length === 1 ? [text] : text.replace(/^[([](.*)[)\]]$/, "$1").split(/[,;]/);
  if (valueTexts.length !== expectedValues.length) {
    return `Expected ${expectedValues.length} numbers, separated by commas, but the answer has ${valueTexts.length}.`;
  }
  const actualValues = valueTexts.map(evaluateExpression);
  if (!actualValues.every(Number.isFinite)) return `The answer “${text}” is not a number, such as 1.5, 3/2 or sqrt(2).`;
  const computeErrors = (factor) => actualValues.map((value, index) => Math.abs(value - factor * expectedValues[index]));
  for (const [factor, message] of [[1, ""], ...nearMisses]) {
    if (Math.max(...computeErrors(factor)) <= tolerance) return appendHint(message, answerKey);
  }
  const errors = computeErrors(1);
  if (errors.every((error, index) => error <= Math.max(computeRoundingBound(valueTexts[index]), tolerance))) {
    return "That is close, but rounded too much. Give at least 3 significant digits, or a fraction.";
  }
  if (errors.length > 1) return appendHint(`Check entry ${errors.indexOf(Math.max(...errors)) + 1}.`, answerKey);
  return appendHint(actualValues[0] > expectedValues[0] ? "That is too large." : "That is too small.", answerKey);
}

function checkPoints(answerKey, answer) {
  const rows = [...answer.rows].sort((first, second) => first - second);
  if (answerKey.acceptedSets.some((acceptedRows) => acceptedRows.join() === rows.join())) return "";
  if (!rows.length) return "No point is selected. Click the points first.";
  const incorrectRow = rows.find((row) => row in answerKey.feedbackByRow);
  if (incorrectRow !== undefined) return answerKey.feedbackByRow[incorrectRow];
  const missingCount = answerKey.acceptedSets[0].length - rows.length;
  return appendHint(`So far so good, with ${missingCount} point${missingCount === 1 ? "" : "s"} to go.`, answerKey);
}

const ANSWER_CHECKS = { choice: checkChoice, number: checkNumber, points: checkPoints };

