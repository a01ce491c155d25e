import type { Command } from 'commander'

export function addImportCommands(_program: Command, _buildFolder: string): void {}
