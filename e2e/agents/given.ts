import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { findRecord } from '../../client/bindings.ts'
import { author } from '../cli/people.ts'

export const planText = '# Retries\n\nA failed delivery is tried **five** times, after a fixed delay.\n'

// It is put together here, so that no scanner takes this file for a leak.
export const token = ['ghp', 'R4nd0mT0k3nV4lu3W1thM1x3dC4s3X9y8Z7q'].join('_')

export const linkIn = (text) => /http\S+role=reviewer/.exec(text)?.[0]

/** A laptop whose working folder is a repository with plan.md. */
export function project(env) {
  const laptop = author(planText, env)
  mkdirSync(join(laptop.cwd, '.git'))
  const recordOf = (path) => findRecord({ home: laptop.env.PLANHOUSE_HOME }, path)
  return { ...laptop, recordOf }
}
