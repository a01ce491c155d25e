import type { Command } from 'commander'
import { withResult, withSettings } from '../command-options.ts'

export function addDoctorCommands(program: Command, buildFolder: string): void {
  withResult(withSettings(program.command('doctor')), async (flags) =>
    (await import('./doctor.ts')).doctor(flags, buildFolder),
  ).description('check the database, disk and proxy, and say what to fix')
}
