// A restore takes a space back in time, which its version cannot show: caches and open pages expect that to rise. So a
// restore raises every version into a new era, and whatever was learned in another era is void.
export const versionsPerEra = 1_000_000

// Counting from here keeps a version within the 15 digits of `since` until 2056.
const firstSecond = Date.UTC(2025, 0) / 1000

export function eraOf(version: number): number {
  return Math.floor(version / versionsPerEra)
}

/** By the clock, since a restored database knows nothing of the eras that came after its backup. */
export function eraAt(time: Date): number {
  return Math.floor(time.getTime() / 1000) - firstSecond
}
