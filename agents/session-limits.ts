/** Even if nothing in it compresses, a Session of this size fits the default quota of a space. */
export const maxSessionBytes = 128 * 1024 * 1024

/** A real Session of the largest size has a fifth as many. Each takes far more memory than its bytes in the file. */
export const maxSessionValues = 10_000_000
