// Knows what the last action set going (timers, frames, requests), and waits for that alone.
// Work inherits the cause of the callback that started it, so an older poll is never waited for.

const LONGEST_TIMER = 2000; // A later one usually takes a message away, rather than bringing one.
const LONGEST_TIMER_ON_LOAD = 250;
const LONGEST_REQUEST = 10000;
const LONGEST_REQUEST_ON_LOAD = 2500;
const LONGEST_REPLY = 1000; // From a socket, a worker or a database, which may never answer.
const LONGEST_ANIMATION = 700;
const LONGEST_ANIMATION_ON_LOAD = 50;
const LONGEST_LOAD_EVENT = 1000; // It also waits for images.
const FRAME_DELAY = 34; // A timer this short drives an animation.
const REPEATS_OF_A_POLL = 2;
const PROMISE_DEPTH = 24;
const BUSY_TEXT = /^\W*(loading|please wait)\b.{0,40}$/im;

const native = {
  setTimeout: setTimeout.bind(window),
  clearTimeout: clearTimeout.bind(window),
  requestAnimationFrame: requestAnimationFrame.bind(window),
  queueMicrotask: queueMicrotask.bind(window),
  now: performance.now.bind(performance),
  listen: EventTarget.prototype.addEventListener,
  postMessage: MessagePort.prototype.postMessage,
  stringify: JSON.stringify,
  Promise,
  URL,
};

let action = 0; // Zero while the document loads.
let running = null; // The job whose callback, or whose promises, are running.
let stirred = false;
let wake = () => {};
const jobs = new Set();
const stalledRequests = new Set();
const loadedFiles = new Set();
const changedNodes = new Set();

const inForeground = () => !running || running.action === action;
const listen = (target, type, listener, options) =>
  native.listen.call(target, type, listener, options);

function wrap(owner, name, around) {
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, args) => around(args, () => Reflect.apply(target, self, args), self),
  });
}

function startJob(kind, key, delay = 0) {
  const started = native.now();
  const chain = running?.chain ?? [];
  const job = { kind, key, delay, started, action: -1, since: running?.since ?? started, chain };
  const polls = chain.filter((earlier) => earlier === key).length >= REPEATS_OF_A_POLL;
  if (!inForeground() || polls || stalledRequests.has(key)) return job;
  job.action = action;
  if (kind === "request" || kind === "reply") typing = false;
  if (kind === "frame") job.since = running?.kind === "frame" ? running.since : started;
  else job.chain = [...chain.slice(-8), key];
  if (delay < LONGEST_TIMER) jobs.add(job);
  return job;
}

function endJob(job) {
  if (jobs.delete(job)) wake();
}

// There is no hook for the end of a task, so a job stays the cause for a run of microtasks.
function resume(job) {
  running = job;
  let hops = PROMISE_DEPTH;
  const hop = () => {
    if (running !== job) return;
    if (hops-- > 0) native.queueMicrotask(hop);
    else running = null;
  };
  native.queueMicrotask(hop);
}

// A timer that typing starts is a debounce: it waits for the typist to stop, and the agent has.
// It fires early only while nothing else is going, since a timer beside a request is a time-out.
let typing = false;
listen(window, "input", (event) => (typing = event instanceof InputEvent), { capture: true });
listen(window, "keydown", ({ key }) => (typing &&= key !== "Enter"), { capture: true });

function hurryDebounce() {
  const waiting = [...jobs];
  if (!typing || !waiting.every((job) => job.hurry && job.chain.length === 1)) return;
  const [first] = waiting.sort((a, b) => a.started + a.delay - (b.started + b.delay));
  first?.hurry();
  if (first) first.hurry = null;
}

function watchTimers(start, stops, repeats = false) {
  const waiting = start === "requestAnimationFrame" ? new Map() : timerJobs;
  wrap(window, start, (args, call) => {
    const [callback] = args;
    if (typeof callback !== "function") return call();
    const delay = Number(args[1]) || 0;
    const isFrame = delay <= FRAME_DELAY;
    const key = isFrame ? "frame" : `${delay} ${Function.prototype.toString.call(callback)}`;
    const job = startJob(isFrame ? "frame" : "timer", key, delay);
    if (repeats && action === 0) endJob(job);
    args[0] = function (...given) {
      resume(job);
      if (!repeats) waiting.delete(id);
      if (!(repeats && isFrame)) endJob(job);
      return Reflect.apply(callback, this, given);
    };
    const id = call();
    waiting.set(id, job);
    if (typing && !repeats && !isFrame) {
      job.hurry = () => {
        native.clearTimeout(id);
        native.setTimeout(args[0], 0, ...args.slice(2));
      };
    }
    return id;
  });
  wrap(window, stops, ([id], call) => {
    endJob(waiting.get(id));
    waiting.delete(id);
    return call();
  });
}

const timerJobs = new Map(); // Timeouts and intervals share their ids.
watchTimers("setTimeout", "clearTimeout");
watchTimers("setInterval", "clearInterval", true);
watchTimers("requestAnimationFrame", "cancelAnimationFrame");

function watchPromise(key, promise) {
  const job = startJob("request", key);
  return promise.finally(() => {
    resume(job);
    endJob(job);
  });
}

const withoutQuery = (address) => String(address?.url ?? address).split("?")[0];
wrap(window, "fetch", ([address], call) => watchPromise(withoutQuery(address), call()));
for (const reader of ["json", "text", "blob", "arrayBuffer"]) {
  wrap(Response.prototype, reader, (_, call, self) =>
    watchPromise(`body of ${withoutQuery(self)}`, call()),
  );
}

const openedAt = new WeakMap();
wrap(XMLHttpRequest.prototype, "open", ([, address], call, request) => {
  openedAt.set(request, withoutQuery(address));
  return call();
});
wrap(XMLHttpRequest.prototype, "send", (_, call, request) => {
  const job = startJob("request", openedAt.get(request));
  listen(request, "readystatechange", () => resume(job), { capture: true });
  listen(request, "loadend", () => endJob(job), { once: true });
  return call();
});

// A beacon may be a write, which belongs to this step. Only its timing entry tells of its end.
wrap(Navigator.prototype, "sendBeacon", ([address], call) => {
  const queued = call();
  const url = new native.URL(address, document.baseURI);
  if (queued && url.origin === location.origin) startJob("reply", `beacon ${withoutQuery(url)}`);
  return queued;
});

for (const [owner, name] of [
  [WebSocket.prototype, "send"],
  [Worker.prototype, "postMessage"],
]) {
  wrap(owner, name, (_, call, channel) => {
    const job = startJob("reply", name);
    listen(channel, "message", () => endJob(job), { once: true });
    return call();
  });
}

for (const [owner, name, endings] of [
  [IDBFactory.prototype, "open", ["success", "error", "blocked"]],
  [IDBDatabase.prototype, "transaction", ["complete", "abort"]],
]) {
  wrap(owner, name, (_, call) => {
    const work = call();
    const job = startJob("reply", `database ${name}`);
    for (const ending of endings) listen(work, ending, () => endJob(job), { once: true });
    return work;
  });
}

// Frameworks slice their rendering into messages.
wrap(MessagePort.prototype, "postMessage", (_, call) => {
  stirred ||= inForeground();
  return call();
});

const changes = new MutationObserver((records) => {
  if (!inForeground()) return;
  stirred = true;
  if (action === 0) return;
  for (const { target, addedNodes } of records.slice(-50)) {
    if (changedNodes.size < 200) changedNodes.add(addedNodes[0] ?? target);
  }
});
const watchChanges = (root) =>
  changes.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
watchChanges(document);

new PerformanceObserver((entries) => {
  for (const { name, initiatorType } of entries.getEntries()) {
    endJob([...jobs].find((job) => job.key === `beacon ${withoutQuery(name)}`));
    if (!/^(fetch|xmlhttprequest|beacon|img)$/.test(initiatorType)) loadedFiles.add(name);
  }
  wake();
}).observe({ type: "resource" });
listen(document, "readystatechange", () => wake());

const turns = new MessageChannel();
const afterTurn = [];
turns.port1.onmessage = () => afterTurn.shift()();
const nextTask = () =>
  new native.Promise((resolve) => {
    afterTurn.push(resolve);
    native.postMessage.call(turns.port2, 0);
  });
const nextChange = (milliseconds) =>
  new native.Promise((resolve) => {
    const timer = native.setTimeout(resolve, milliseconds);
    wake = () => resolve(native.clearTimeout(timer));
  });
const nextFrame = () =>
  new native.Promise((resolve) => {
    native.requestAnimationFrame(resolve);
    native.setTimeout(resolve, 100); // A hidden frame is never drawn.
  });

function looksUnfinished() {
  if (document.querySelector("[aria-busy=true]")) return true;
  if (document.getElementsByTagName("*").length > 400) return false;
  const text = document.body?.innerText.trim() ?? "";
  return BUSY_TEXT.test(text) || (text.length < 40 && !document.querySelector("input, button"));
}

// The time after which a job is no longer worth waiting for.
function patienceFor(job, patient) {
  if (job.kind === "frame") {
    return job.since + (patient ? LONGEST_ANIMATION : LONGEST_ANIMATION_ON_LOAD);
  }
  if (job.kind === "timer") return patient || job.delay <= LONGEST_TIMER_ON_LOAD ? Infinity : 0;
  if (job.kind === "reply") return job.started + LONGEST_REPLY;
  return job.started + (patient ? LONGEST_REQUEST : LONGEST_REQUEST_ON_LOAD);
}

// Short transitions jump to their end. A long one may be a message fading away.
function finishAnimations() {
  for (const animation of document.getAnimations()) {
    const brief = animation.effect?.getComputedTiming().endTime < LONGEST_TIMER;
    if (brief && animation.playState === "running" && animation.playbackRate) animation.finish();
  }
}

// Resolves to whether everything ended in time. `files` are scripts and styles on their way.
async function settle(milliseconds, files) {
  const began = native.now();
  const deadline = began + milliseconds;
  let parsed = Infinity;
  let restlessSince = began;
  for (let calmTurns = 0; calmTurns < 2 && native.now() < deadline; ) {
    stirred = false;
    await nextTask();
    hurryDebounce();
    const now = native.now();
    const patient = action > 0 || (jobs.size > 0 && looksUnfinished());
    const waits = [...jobs].map((job) => patienceFor(job, patient));
    if (document.readyState === "loading") waits.push(Infinity);
    else parsed = Math.min(parsed, now);
    if (action === 0 && document.readyState === "interactive") {
      waits.push(parsed + (looksUnfinished() ? LONGEST_REQUEST : LONGEST_LOAD_EVENT));
    }
    if (files.some((file) => !loadedFiles.has(file))) waits.push(began + LONGEST_REQUEST_ON_LOAD);
    const until = Math.min(deadline, waits.reduce((a, b) => Math.max(a, b), 0));
    if (until > now) await nextChange(Math.min(until - now, 250));
    if (until > now) restlessSince = native.now();
    const restless = stirred && now < restlessSince + LONGEST_ANIMATION;
    calmTurns = until > now || restless ? 0 : calmTurns + 1;
  }
  finishAnimations();
  const unanswered = [...jobs].filter((job) => job.kind === "request");
  for (const job of unanswered) stalledRequests.add(job.key);
  return !unanswered.length && document.readyState !== "loading";
}

// From now on, whatever is still going belongs to the past.
function endAction() {
  action += 1;
  typing = false;
  jobs.clear();
  changedNodes.clear();
}
