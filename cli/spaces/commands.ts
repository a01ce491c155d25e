import type { Command } from 'commander'

export function addSpaceCommands(_program: Command, _buildFolder: string): void {}
