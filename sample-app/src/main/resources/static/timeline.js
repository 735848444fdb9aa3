// The server records a moment every 200 ms. A longer silence than this is time about which nothing is known.
export const MAX_SILENCE = 2000;

/** Splits the moments wherever `key` changes, and at each silence. */
export function stretches(moments, key) {
  const all = [];
  moments.forEach((moment, i) => {
    const previous = moments[i - 1];
    if (!previous || key(moment) !== key(previous) || moment.at - previous.at > MAX_SILENCE) all.push([]);
    all.at(-1).push(moment);
  });
  return all;
}

/** The periods in which `field` kept one value, up to `now`. A silence is a period whose value is undefined. */
export function periods({ moments, now }, field) {
  return stretches(moments, moment => moment[field]).flatMap((stretch, i, all) => {
    const [{ at: from, [field]: value }, last] = [stretch[0], stretch.at(-1).at];
    const next = all[i + 1]?.[0].at ?? now;
    return next - last > MAX_SILENCE ? [{ value, from, to: last }, { from: last, to: next }] : [{ value, from, to: next }];
  });
}
