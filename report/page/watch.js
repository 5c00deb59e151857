// Follows `tune report --watch`. A page that is opened as a file cannot fetch another, but it can
// run a script, which here only names the latest revision.

const pollMilliseconds = 500;
const savedViewKey = `tiletune view of ${location.pathname}`;

function reloadPage() {
  const fields = [...document.querySelectorAll("main input[id], main select[id]")];
  sessionStorage.setItem(savedViewKey, JSON.stringify({
    study: chosenStudy && chosenStudy.id, values: fields.map(({ id, value }) => [id, value]),
    focus: document.activeElement.id, scroll: scrollY,
  }));
  location.reload();
}

function restoreView() {
  const saved = JSON.parse(sessionStorage.getItem(savedViewKey));
  sessionStorage.removeItem(savedViewKey);
  if (!saved) return;
  const study = report.studies.find(({ id }) => id === saved.study);
  if (study) chooseStudy(study);
  for (const [id, value] of saved.values) {
    const field = document.getElementById(id);
    if (!field || field.value === value) continue;
    field.value = value;
    field.dispatchEvent(new Event(field.options ? "change" : "input"));
  }
  if (document.getElementById(saved.focus)) document.getElementById(saved.focus).focus({ preventScroll: true });
  scrollTo(0, saved.scroll);
}

/** The script goes away when the command ends, after it has written a page that does not poll. */
function pollRevision() {
  const script = element("script", { src: `${encodeURIComponent(report.revisionFile)}?${Date.now()}` });
  script.onload = script.onerror = () => {
    script.remove();
    const isInUse = document.getElementById("trial").open || !getSelection().isCollapsed;
    if (window.tiletuneRevision !== report.revision && !isInUse) reloadPage();
    else setTimeout(pollRevision, pollMilliseconds);
  };
  window.tiletuneRevision = null;
  document.head.append(script);
}

function followRevisions() {
  restoreView();
  if (report.revisionFile) setTimeout(pollRevision, pollMilliseconds);
}
