import type { Command } from 'commander'

export function addBackupCommands(_program: Command, _buildFolder: string): void {}
