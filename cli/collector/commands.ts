import type { Command } from 'commander'

export function addCollectorCommands(_program: Command, _buildFolder: string): void {}
