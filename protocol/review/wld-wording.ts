// Before its agent reads a comment, wld blanks whatever resembles a secret, even in `sort_key=due`.

const explanation =
  '(Spaces or quotes were added where wld would blank words, as in "key = value". Read them without those.)'

/** The parts of a comment that wld shows its agent, and that can hold any words. */
export interface ShownWords {
  body: string
  originalText?: string
  prefix?: string
  suffix?: string
}

/** Words the comment so that wld leaves it whole. Returns undefined if it needs no change. */
export function wordedForWld({ body, originalText, prefix, suffix }: ShownWords): ShownWords | undefined {
  const given = [body, originalText, prefix, suffix]
  const worded = given.map((text) => text && spacedOut(text))
  if (worded.every((text, index) => text === given[index])) return undefined
  return { body: `${worded[0]}\n\n${explanation}`, originalText: worded[1], prefix: worded[2], suffix: worded[3] }
}

function spacedOut(text: string): string {
  return text
    .replace(/(authorization\s*:\s*)(bearer)/gi, '$1"$2"')
    .replace(/(key|cap)=(?! )/gi, '$1 = ')
    .replace(/sha256:(?=[\w-])/g, '$& ')
    .replace(/(?<![\w-])[\w-]{43}(?![\w-])/g, (run) => (looksRandom(run) ? run : run.replace(/.{21}/, '$& ')))
}

/** A link's key or capability has 43 such characters. It is left for wld to blank, and a name of that length is not. */
function looksRandom(run: string): boolean {
  return /[a-z]/.test(run) && /[A-Z]/.test(run) && !/^(?:[A-Z]?[a-z]{2,}(?![a-z])[\d_-]*)+$/.test(run)
}
