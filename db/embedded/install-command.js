// Plain JavaScript, because `npm start` needs it before anything is built.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** @typedef {'postgresql' | 'chromium' | 'wrk'} Program */

/**
 * @param {string} name
 * @returns {string | undefined}
 */
export function findOnPath(name) {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name))
  return candidates.find((path) => existsSync(path))
}

/**
 * The shell command that installs a program with this system's package manager, if we know that manager.
 * @param {Program} program
 * @param {number} [major] A certain major version of PostgreSQL.
 * @returns {string | undefined}
 */
export function installCommand(program, major) {
  const sudo = process.getuid?.() === 0 ? '' : 'sudo '
  /** @type {(postgresql: string, chromium?: string) => string} */
  const pick = (postgresql, chromium = 'chromium') => ({ postgresql, chromium, wrk: 'wrk' })[program]
  if (findOnPath('apt-get')) {
    return `${sudo}apt-get update && ${sudo}apt-get install -y --no-install-recommends ${pick(major ? `postgresql-${major}` : 'postgresql')}`
  }
  if (findOnPath('dnf')) return `${sudo}dnf install -y ${pick(`postgresql${major ?? ''}-server`)}`
  if (findOnPath('pacman')) return `${sudo}pacman -S --noconfirm ${pick('postgresql')}`
  if (findOnPath('brew')) return `brew install ${pick(`postgresql@${major ?? 17}`, '--cask google-chrome')}`
  return undefined
}
