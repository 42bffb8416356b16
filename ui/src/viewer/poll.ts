/** Hosts allow no sockets, so the viewer polls. The interval grows while nothing changes, and polling pauses off screen. */

const MIN_INTERVAL_MS = 1000;
const MAX_INTERVAL_MS = 15_000;

/** `check` resolves with whether it found a change. Returns a function that stops the polling. */
export function startPolling(check: () => Promise<boolean>): () => void {
  let interval = MIN_INTERVAL_MS;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let [isOnScreen, isChecking, isStopped] = [true, false, false];

  const scheduleCheck = (delay: number) => {
    clearTimeout(timer);
    if (isOnScreen && !document.hidden && !isStopped && !isChecking) timer = setTimeout(() => void runCheck(), delay);
  };
  const runCheck = async () => {
    isChecking = true;
    interval = (await check()) ? MIN_INTERVAL_MS : Math.min(interval * 1.1, MAX_INTERVAL_MS);
    isChecking = false;
    scheduleCheck(interval);
  };
  const resetInterval = () => {
    interval = MIN_INTERVAL_MS;
    scheduleCheck(100);
  };

  new IntersectionObserver((entries) => {
    isOnScreen = entries.at(-1)?.isIntersecting ?? true;
    resetInterval();
  }).observe(document.body);
  document.addEventListener("visibilitychange", resetInterval);
  document.body.addEventListener("pointerenter", resetInterval);
  return () => {
    isStopped = true;
    clearTimeout(timer);
  };
}
