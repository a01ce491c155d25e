import { existsSync } from 'node:fs'
import type { Log, Sql } from '../../db/connection.ts'
import { contractDeadlineMs, type Host } from '../../exporters/host.ts'
import { isInImage } from '../config/home.ts'
import type { Config } from '../config/load.ts'
import { keyPath, loadKey } from './key-file.ts'

export function hostOf(sql: Sql, config: Config, log: Log): Host {
  return {
    sql,
    log,
    now: () => new Date(),
    readKey: () => loadKey(sql, keyPath(config)),
    deadlineMs: contractDeadlineMs,
    isInContainer: isInImage(process.env) || ['/.dockerenv', '/run/.containerenv'].some(existsSync),
  }
}
