import type { Command } from 'commander'

export function addDemoCommand(program: Command, buildFolder: string): void {
  program
    .command('demo')
    .description('run a throwaway server with a made-up Plan, Session and usage')
    .option('--port <number>', 'the port to listen on (default: a free one; 8080 in the container)')
    .option('--json', 'print the links as JSON')
    .action(async (options) => (await import('./demo.ts')).demo(options, buildFolder))
}
