import { $, call, complain, draw, el, joinLine, poll, progress, prose, say, watch } from "./shared.js";

const MARKS = { passed: "✓", failed: "✗", error: "!", timeout: "∞" };
const WORDS = { passed: "Passed", failed: "Fails", error: "Error in", timeout: "Too slow in" };
const STUCK_SECONDS = 300;
const SHORT_QUEUE = 8;
const SMALL_CLASS = 40;

let state;
let wholeQueue = false;

const refresh = watch(() => `instructor?lab=${encodeURIComponent($("lab").value)}`, render);
const act = (route, body) => call(route, body).then(refresh, complain);
const minutes = (seconds) => (seconds < 60 ? "<1 min"
  : seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`);

$("lab").onchange = refresh;
$("find").oninput = () => drawGrid();
$("more").onclick = () => {
  wholeQueue = !wholeQueue;
  drawQueue();
};
$("release").onclick = () => act("pin", {});
$("export").onclick = () => call("export").then(async (response) => {
  el("a", { href: URL.createObjectURL(await response.blob()), download: "board.csv" }).click();
}).catch(complain);

function render(latest) {
  state = latest;
  say("join", joinLine(state));
  $("local").hidden = !/^(127\.|\[::1\])/.test(state.address);
  $("projector").href = `projector#${state.projector_token}`;
  drawQueue();
  drawLab();
  drawGrid();
  drawPolls();
}

function drawQueue() {
  const { queue } = state;
  const isStuck = (need) => need.stuck >= STUCK_SECONDS && !need.away;
  const hands = queue.filter((need) => need.hand !== null).length;
  say("waiting", `${hands} ${hands === 1 ? "hand" : "hands"} up · ${queue.filter(isStuck).length} stuck 5 min or more`);
  document.title = hands ? `(${hands}) Board` : "Board";
  const cards = queue.slice(0, wholeQueue ? undefined : SHORT_QUEUE).map((need) => {
    const [kind, wait] = need.hand !== null ? ["hand", `Hand up ${minutes(need.hand)}`]
      : need.away ? ["away", `Quiet ${minutes(need.silent)}`]
      : [isStuck(need) ? "stuck" : "fresh", `${isStuck(need) ? "Stuck" : "Trying"} ${minutes(need.stuck)}`];
    const where = [
      need.lab ? `Lab ${need.lab}` : "No check yet",
      need.exercise,
      need.exercise && `${need.tries} ${need.tries === 1 ? "try" : "tries"}`,
      need.exercise && kind === "hand" && minutes(need.stuck),
    ].filter(Boolean).join(" · ");
    const why = need.exercise && need.criterion && [need.status, need.criterion];
    return { id: need.id, name: need.name, kind, wait, where, why };
  });
  draw($("queue"), cards, ({ id, name, kind, wait, where, why }) =>
    el(`li.${kind}`, {},
      el("div.spread", {}, el("bdi.who", {}, name), el("span.wait", {}, wait)),
      why && el("p", {}, el(`b.${why[0]}`, {}, `${WORDS[why[0]]}: `), ...prose(why[1])),
      el("div.spread", {}, el("span.soft", {}, where),
        el("button", { onclick: () => act("helped", { learner: id }) }, "Helped"))));
  $("more").hidden = queue.length <= SHORT_QUEUE;
  say("more", wholeQueue ? "Show fewer" : `Show ${queue.length - SHORT_QUEUE} more`);
}

function drawLab() {
  const { lab, labs, pinned, joined, criteria, obstacles, unknown_labs: unknown } = state;
  say("title", `Lab ${lab.id} · ${lab.title}`);
  const choices = labs.map(({ id, title }) => [id, `${id} · ${title}`]);
  draw($("lab"), [["", "The most active lab"], ...choices], ([id, text]) => new Option(text, id));
  const others = labs.filter((other) => other.learners && other.id !== lab.id);
  say("elsewhere", [
    others.length && `Elsewhere: ${others.map((o) => `${o.learners} in lab ${o.id}`).join(", ")}.`,
    unknown.length && `Some learners are working on labs that this board does not have: ${unknown.join(", ")}.`,
  ].filter(Boolean).join(" "));
  $("held").hidden = !pinned.lab || pinned.lab === lab.id;
  say("held-on", `The projector still shows question ${pinned.question + 1} of lab ${pinned.lab}.`);
  const rows = state.exercises.map((exercise, n) => {
    const [, criterion, sharing] = obstacles.find(([id]) => id === exercise.id) ?? [];
    const label = criteria[exercise.id][criterion] ?? criterion;
    return { ...exercise, number: n + 1, joined, label, sharing };
  });
  draw($("exercises"), rows, (row) => progress(row, row.sharing > 1
    && el("p.soft", {}, el("b.failed", {}, `${row.sharing} are held up by: `), ...prose(row.label))));
}

function drawGrid() {
  const { learners, exercises, criteria, lab } = state;
  const wanted = $("find").value.trim().toLowerCase();
  const found = learners.filter(({ name }) => name.toLowerCase().includes(wanted));
  const dense = found.length > SMALL_CLASS;
  say("joined", wanted ? `${found.length} of ${learners.length}` : learners.length);
  $("grid").classList.toggle("dense", dense);
  const rows = found.map((learner) => ({ ...learner, shown: lab.id }));
  const heading = found.length && !dense ? [exercises.map(({ id }) => id)] : [];
  draw($("grid"), [...heading, ...rows], (row) =>
    (Array.isArray(row) ? headingRow(row) : learnerRow(row, exercises, criteria)));
}

function headingRow(ids) {
  const heading = (kind, text) => el(`span.${kind}`, { role: "columnheader", title: text }, text);
  return el("div.row.soft", { role: "row" },
    heading("name", "Name"), ...ids.map((id) => heading("cell", id)), el("span.remove", { role: "columnheader" }));
}

function learnerRow({ id, name, lab, shown, present, hand, cells }, exercises, criteria) {
  const note = !present ? "left" : !lab ? "no check yet" : lab !== shown && `in lab ${lab}`;
  const marks = cells.map((cell, n) => {
    const exercise = exercises[n].id;
    if (!cell) return el("span.cell.soft", { role: "cell", title: `${exercise}: not tried` }, "·");
    const [status, tries, criterion] = cell;
    const title = `${exercise}: ${WORDS[status]} ${criteria[exercise][criterion] ?? criterion ?? ""}`;
    return el(`span.cell.tried.${status}`, { role: "cell", title },
      MARKS[status], tries > 1 && el("small", {}, tries));
  });
  const remove = () => confirm(`Remove ${name} and delete their results?`) && act("remove", { learner: id });
  return el(hand ? "div.row.hand" : "div.row", { role: "row" },
    el("span.name", { role: "rowheader", title: name },
      el("bdi", {}, name), hand && el("b.note", {}, " hand up"), note && el("span.soft.note", {}, ` ${note}`)),
    ...marks,
    el("button.remove", { onclick: remove, ariaLabel: `Remove ${name}` }, "Remove"));
}

function drawPolls() {
  const { lab, pinned } = state;
  const button = (text, body) => el("button", { onclick: () => act("pin", body) }, text);
  const polls = state.polls.map((each) => {
    const isUp = pinned.lab === lab.id && pinned.question === each.question;
    return { ...each, lab: lab.id, isUp, revealed: isUp && pinned.revealed };
  });
  draw($("polls"), polls, (each) => {
    const here = { lab: each.lab, question: each.question };
    return each.isUp
      ? poll(each, el("b", {}, "On the projector"),
        !each.revealed && button("Reveal answer", { ...here, revealed: true }), button("Stop projecting", {}))
      : poll(each, button("Project", here));
  });
}
