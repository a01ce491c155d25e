const name = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_@-]{0,63}(?:\.[\p{L}\p{N}_@-]{1,63}){0,4}`
const slash = String.raw`(?:\\{0,3}/|%2[Ff])`
const separator = String.raw`(?:\\{1,4}|/|%5[Cc])`
const notInPath = String.raw`(?<!(?<!\\)[\w.~\])}])`
const anyHome = [
  `${notInPath}(?:/var|/mnt/[a-z]|/[a-z])?${slash}(?:home|Users)${slash}${name}`,
  `${notInPath}/root(?=/)`,
  // A name on Windows may have spaces, and then only what follows shows where it ends.
  `[A-Za-z]:${separator}[Uu]sers${separator}${name}(?:(?: ${name}){1,3}(?=${separator}))?`,
]

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
}

/**
 * Matches anyone's home folder where a path starts with it. The homes of the given folders match anywhere, also with
 * dashes for slashes, as agents name a project's folder of transcripts.
 */
export function homePattern(ownHome: string, project: string): RegExp {
  const projectHome = new RegExp(`^(?:${anyHome.join('|')})`, 'u').exec(`${project}/`)?.[0] ?? ''
  const known = [ownHome, projectHome]
    .filter((home) => /[\\/].+[\\/]./.test(home))
    .flatMap((home) => [home, home.replace(/[\\/:]/g, '-')])
    .map((home) => String.raw`${escapeRegExp(home)}(?![\p{L}\p{N}_]${home.includes('/') ? String.raw`|[.-]\w` : ''})`)
  return new RegExp([...known, ...anyHome].join('|'), 'gu')
}
