// Caches and open pages expect the version of a space to rise, but a restore takes the space back in time. So a restore
// raises every version into a new range, an era, and a reader who sees another era discards what it has.
export const versionsPerEra = 1_000_000

// Counting from here keeps a version within the 15 digits of `since` until 2056.
const firstSecond = Date.UTC(2025, 0) / 1000

export function eraOf(version: number): number {
  return Math.floor(version / versionsPerEra)
}

/** A new era comes from the clock, since a restored database does not know the eras that followed its backup. */
export function eraAt(time: Date): number {
  return Math.floor(time.getTime() / 1000) - firstSecond
}
