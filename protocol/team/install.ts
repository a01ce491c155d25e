import { isExposed } from './exposure.ts'
import { shellWord } from './shell-word.ts'

/** Where a server offers the npm package of its own version. */
export const tarballPath = '/planhouse.tgz'

/**
 * None of the packages needs an install script, so none gets to run one. npm 12 installs from a URL only when allowed,
 * and `root` allows just this one. Earlier versions take or ignore that flag.
 */
export function installLine(server: string): string {
  return `npm install --global --ignore-scripts --allow-remote=root ${shellWord(server + tarballPath)}`
}

export const plainHttpRisk =
  'Over plain HTTP, anyone on the network could swap that package for code of their own. Unless you trust the ' +
  "network, get the file from the server's owner in another way, and install that."

/** Tells how to install, as the end of a longer message. */
export function installAdvice(server: string): string {
  return `  ${installLine(server)}${isExposed(server) ? `\n${plainHttpRisk}` : ''}`
}
