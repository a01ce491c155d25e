import type { Command } from 'commander'
import { expiresHelp, withResult, yesOption } from '../command-options.ts'

const file = [
  '[file]',
  'a transcript of Claude Code, Codex or Pi, or what "/export out.json" wrote in wld (default: ask)',
] as const

export function addSessionCommands(program: Command, buildFolder: string): void {
  const session = program.command('session').description('share or export a Session without its secrets')
  const share = withResult(session.command('share'), async (path, options) =>
    (await import('./share.ts')).share(path, options),
  )
    .description('redact a Session, encrypt it, upload it and print its link')
    .argument(...file)
    .option(
      '--server <url>',
      "the server (default: planServerUrl in wld's home settings, else the connected one, else a local one)",
    )
    .option('--expires <when>', expiresHelp, '30d')
    .option(...yesOption)
  const write = withResult(session.command('export'), async (first, second, options) =>
    (await import('./export.ts')).exportSession([first, second], options, buildFolder),
  )
    .description('write what "session share" would upload to a file')
    .argument(...file)
    .usage('[options] [file] <out>')
    .argument('[out]', 'a name that ends in .html, .md or .json')
    .option('--overwrite', 'replace a file that is not an earlier export')
  withResult(session.command('list'), async (options) => (await import('./choose.ts')).list(options))
    .description('list the Sessions that Claude Code, Codex and Pi have saved in this checkout, latest first')
    .option('--all', 'list those of every checkout')
  for (const command of [share, write]) {
    command
      .option('--last', "take this checkout's latest Session, or that of the agent which runs the command")
      .option('--redact <text>', 'also remove this text, in any letter case; may be repeated', collect)
      .option('--keep <text>', 'leave this text in, though it looks like a secret; may be repeated', collect)
      .option('--include-images', 'keep images, which cannot be scanned for secrets')
      .option('--include-system-prompts', 'keep the system prompts, and the requests that skills expand to')
  }
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}
