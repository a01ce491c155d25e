import { sep } from 'node:path'

/** Whether a path is the folder or lies in it, at any depth. Both are absolute and normalised. */
export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)
}
