// Keys, filters that apply at once, and pages that follow a run.

const POLL_MILLISECONDS = 2000;
const isEditing = () =>
  document.activeElement.matches("input, select") || document.querySelector("dialog[open]");

function move(by) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const next = rows.indexOf(document.activeElement) + by;
  rows[Math.max(0, Math.min(next, rows.length - 1))]?.focus();
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || isEditing()) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  const by = { j: 1, k: -1 }[event.key];
  if (!control && !by) return;
  event.preventDefault();
  if (!control) move(by);
  else if (control.matches("input")) control.focus();
  else if (!event.repeat || by) control.click(); // A held key must not decide many tasks.
});

addEventListener("change", ({ target }) => {
  if (target.matches(".search select")) target.form.requestSubmit();
});

for (const mark of document.querySelectorAll(".seen mark")) {
  const text = mark.parentElement;
  text.scrollTop = mark.offsetTop - text.offsetTop - text.clientHeight / 2;
}

const read = async (address) => (await fetch(address)).text();

async function follow() {
  let shown = null;
  let lastPage = null;
  for (;;) {
    try {
      const version = document.hidden ? shown : await read("/version");
      shown ??= version;
      if (version !== shown && !isEditing()) {
        shown = version;
        const fresh = new DOMParser().parseFromString(await read(location.href), "text/html");
        const [next, main] = [fresh, document].map((each) => each.querySelector("main"));
        if (next.innerHTML !== (lastPage ?? main.innerHTML)) main.replaceWith(next);
        lastPage = next.innerHTML;
      }
    } catch {
      // The viewer has stopped, and may come back.
    }
    await new Promise((done) => setTimeout(done, POLL_MILLISECONDS));
  }
}

follow();
