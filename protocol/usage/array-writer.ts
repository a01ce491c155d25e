const open = 0x5b
const close = 0x5d
const comma = 0x2c
const quote = 0x22
const minus = 0x2d
const zero = 0x30

// With its quotes and comma. The allow-list's longest text has 128 characters.
const maxValueBytes = 160
const pieceBytes = 64 * 1024

/**
 * Writes arrays of allowed values as JSON, with commas between them, straight into bytes: that takes half the time of
 * `JSON.stringify`. It escapes nothing, for the allow-list passes no text that needs it.
 */
export class ArrayWriter {
  count = 0
  readonly #full: Uint8Array[] = []
  #bytes = new Uint8Array(0)
  #end = 0

  /** There must be at least one value. */
  add(values: unknown[]): void {
    const needed = (values.length + 1) * maxValueBytes
    if (this.#end + needed > this.#bytes.length) this.#startPiece(needed)
    const bytes = this.#bytes
    let end = this.#end
    if (this.count++ > 0) bytes[end++] = comma
    bytes[end++] = open
    for (const value of values) {
      if (typeof value === 'string') {
        bytes[end] = quote
        end = writeAscii(bytes, end + 1, value)
        bytes[end++] = quote
      } else if (typeof value === 'number' && value === (value | 0)) {
        end = writeInteger(bytes, end, value)
      } else {
        end = writeAscii(bytes, end, value === null ? 'null' : JSON.stringify(value))
      }
      bytes[end++] = comma
    }
    bytes[end - 1] = close
    this.#end = end
  }

  get pieces(): Uint8Array[] {
    return [...this.#full, this.#bytes.subarray(0, this.#end)]
  }

  // One buffer that grew would leave several times its size in garbage, which is slow to be freed.
  #startPiece(needed: number): void {
    this.#full.push(this.#bytes.subarray(0, this.#end))
    this.#bytes = new Uint8Array(needed + (this.count > 0 ? pieceBytes : 0))
    this.#end = 0
  }
}

/** Both return the place after what they wrote. */
function writeAscii(bytes: Uint8Array, start: number, text: string): number {
  const { length } = text
  for (let index = 0; index < length; index++) bytes[start + index] = text.charCodeAt(index)
  return start + length
}

function writeInteger(bytes: Uint8Array, start: number, integer: number): number {
  if (integer < 0) bytes[start++] = minus
  let rest = Math.abs(integer)
  let end = start + 1
  for (let power = 10; power <= rest; power *= 10) end++
  for (let place = end - 1; place >= start; place--, rest = (rest / 10) | 0) bytes[place] = zero + (rest % 10)
  return end
}
