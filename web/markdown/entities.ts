// Stands in for the "entities" package, whose table of names weighs more than a fifth of the review page.

const decoder = document.createElement('textarea')

/** One entity, such as "&copy;". An unknown one stays as it is. */
export function decodeHTMLStrict(entity: string): string {
  // A textarea holds text and never elements.
  decoder.innerHTML = entity
  // HTML also decodes the "&not" in "&notit;", and Markdown does not.
  return decoder.value.length > 1 && decoder.value.endsWith(';') ? entity : decoder.value
}
