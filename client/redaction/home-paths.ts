import { escapeRegExp } from './redactor.ts'

const homeOfProject =
  /^(?:(?:\/var|\/mnt\/[a-z])?\/(?:home|Users)\/[^/]+|\/root(?=\/|$)|[A-Za-z]:[\\/]Users[\\/][^\\/]+)/
const evidentHomes = [
  String.raw`(?<![\w.@~])/(?:home|Users)/[\w.-]{1,60}(?=/(?:\.\w|Library/|Desktop|Documents|Downloads))`,
  String.raw`\b[A-Z]:\\{1,4}Users\\{1,4}[\p{L}\d_. -]{1,60}(?=\\)`,
]

/**
 * Matches the user's home folder and the one that holds the project, also as a URL or JSON spells them, and with dashes
 * for slashes, as agents name a project's folder. Any other `/home/…` may be a route or an import, unless
 * what follows shows that it is a home.
 */
export function homePattern(ownHome: string, project: string): RegExp {
  const homes = [ownHome, homeOfProject.exec(project)?.[0] ?? ''].filter((home) => /[\\/]./.test(home))
  const patterns = homes.flatMap((home) => {
    const parts = home.replace(/[\\/]$/, '').split(/[\\/]/)
    const path = parts.map(escapeRegExp).join(String.raw`(?:\\{0,3}/|\\{1,4}|%2[Ff]|%5[Cc])`)
    // A home of one level, such as `/root`, is also the end of many other paths.
    if (parts.length < 3) return String.raw`(?<![\w.~/])${path}(?=/)`
    const dashed = escapeRegExp(home.replace(/[\\/:]/g, '-'))
    return [String.raw`(?<!@)${path}(?![\p{L}\p{N}_]|[.-]\w)`, String.raw`${dashed}(?![\p{L}\p{N}_])`]
  })
  return new RegExp([...patterns, ...evidentHomes].join('|'), 'gu')
}
