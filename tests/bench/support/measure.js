// Timing for the benchmarks.

export const IS_QUICK = Boolean(process.env.BENCH_QUICK);

/** Sampling ends early once a measurement has taken this long for each of its tasks. */
const TIME_BUDGET_MS = IS_QUICK ? 150 : 3000;

export function computePercentile(samples, fraction) {
  return samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor(samples.length * fraction))];
}

export const computeMedian = (samples) => computePercentile(samples, 0.5);

/**
 * Returns the milliseconds that `task` took. A task that times itself returns `{ milliseconds }`, and one that cannot
 * be measured returns `{ label }`, which replaces the number.
 */
export async function measureTime(task) {
  const startTime = performance.now();
  const result = await task();
  return result?.label ?? result?.milliseconds ?? performance.now() - startTime;
}

/**
 * Returns the median milliseconds of each task, or undefined for an undefined task. The tasks alternate, so that drift
 * affects all equally, and each receives the round's index. The first tenth of the rounds is discarded as warm-up, so
 * a task that exceeds the time budget in its first round is reported from that single cold run.
 */
export async function measureMedians(maxRounds, tasks, timeBudgetMs = TIME_BUDGET_MS) {
  const samples = tasks.map(() => []);
  const labels = [];
  const deadline = performance.now() + timeBudgetMs * tasks.filter(Boolean).length;
  for (let round = 0; round === 0 || (round <= maxRounds && performance.now() < deadline); round++) {
    for (const [index, task] of tasks.entries()) {
      if (!task || labels[index]) continue;
      const sample = await measureTime(() => task(round));
      if (typeof sample === "string") labels[index] = sample;
      else samples[index].push(sample);
    }
  }
  const dropWarmUp = (times) => (times.length > 1 ? times.slice(Math.ceil(times.length / 10)) : times);
  return samples.map((times, index) => labels[index] ?? computeMedian(dropWarmUp(times)));
}
