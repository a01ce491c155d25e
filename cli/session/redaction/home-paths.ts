const name = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_@-]{0,63}(?:\.[\p{L}\p{N}_@-]{1,63}){0,4}`
const slash = String.raw`(?:\\{0,3}/|%2[Ff])`
const separator = String.raw`(?:\\{1,4}|/|%5[Cc])`
const notInPath = String.raw`(?:(?<!(?<!\\)[\w.~\])}]|(?:GET|POST) )|(?<=\s-[A-Za-z]))`
const anyHome = [
  `${notInPath}(?:/var|/mnt/[a-z]|/[a-z])?${slash}(?:home|Users)${slash}${name}`,
  `${notInPath}/root(?=/)`,
  // A name on Windows may have spaces, and then only what follows shows where it ends.
  `[A-Za-z](?::|%3[Aa])${separator}[Uu]sers${separator}${name}(?:(?: ${name}){1,3}(?=${separator}))?`,
]

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
}

/**
 * Replaces anyone's home folder where a path starts with it. The homes of the given folders go anywhere, also with
 * dashes for slashes, as agents name a project's folder of transcripts.
 */
export function homeReplacer(ownHome: string, project: string, replacement: () => string): (text: string) => string {
  const projectHome = new RegExp(`^(?:${anyHome.join('|')})`, 'u').exec(`${project}/`)?.[0] ?? ''
  const known = [ownHome, projectHome]
    .filter((home) => /[\\/][^\\/]+[\\/]./.test(home))
    .flatMap((home) => [home, home.replaceAll('/', '%2F'), home.replaceAll('/', '\\'), home.replace(/[\\/:]/g, '-')])
  const whole = (home: string): string =>
    String.raw`${escapeRegExp(home)}(?![\p{L}\p{N}_]${home.includes('/') ? String.raw`|[.-]\w` : ''})`
  const pattern = new RegExp([...known.map(whole), ...anyHome].join('|'), 'gu')
  // This is many times faster, and most texts have no path.
  const hint = new RegExp(['home|[Uu]sers|/root', ...known.map(escapeRegExp)].join('|'))
  return (text) => (hint.test(text) ? text.replace(pattern, replacement) : text)
}
