// Exits with 1 if the command named in the argument would fail for want of PostgreSQL's programs.
import { loadConfig } from '../cli/config/load.ts'
import { findBinaries } from '../db/embedded/binaries.ts'
import { hasCode } from '../protocol/errors.ts'

try {
  if (process.argv[2] !== 'start' || !loadConfig(process.env).values.databaseUrl) findBinaries()
} catch (error) {
  // `serve` reports a bad setting itself.
  if (hasCode(error, 'postgres_missing')) process.exitCode = 1
}
