import { Dialog, showDialog } from '../ui/dialog.tsx'

const help = [
  ['j / k', 'Next or previous block; in a comparison, next or previous change'],
  ['n / p', 'Next or previous comment'],
  ['c', 'Comment on the selection, else the block, else the whole Plan'],
  ['s', 'Suggest other text for the selection or block'],
  ['Ctrl or ⌘ + Enter', 'Post'],
  ['Esc', 'Cancel a draft'],
]

export function showHelp(isOn: boolean, onSwitch: (isOn: boolean) => void): Promise<void> {
  return showDialog<void>((close) => (
    <Dialog title="Keyboard shortcuts" onClose={() => close()}>
      <dl class="keys">
        {help.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <label>
        <input
          type="checkbox"
          defaultChecked={isOn}
          onChange={({ currentTarget }) => onSwitch(currentTarget.checked)}
        />{' '}
        Use single letters as shortcuts
      </label>
    </Dialog>
  ))
}
