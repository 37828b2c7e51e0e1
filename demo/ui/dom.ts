// All text reaches the page through these functions or `textContent`, and so is never read as markup.

export function find<E extends Element = HTMLElement>(root: ParentNode, selector: string): E {
  const found = root.querySelector<E>(selector);
  if (!found) throw new Error(`The page has no ${selector}`);
  return found;
}

/** A form's control, by its name. */
export const field = (root: ParentNode, name: string) => find<HTMLInputElement>(root, `[name="${name}"]`);

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const note = (text: string) => element('p', { className: 'note' }, text);

/** A bar that fills `share` of its room. */
export function bar(share: number): HTMLElement {
  const made = element('span');
  made.style.setProperty('--share', String(Math.max(0, share)));
  return made;
}

export const meter = (share: number, figure: string, isMuted = false) =>
  element('div', { className: isMuted ? 'meter muted' : 'meter' }, bar(share), figure);

/** A figure under its label, for a list of the class `stats`. */
export const stat = (label: string, figure: string) =>
  element('div', {}, element('dt', {}, label), element('dd', {}, figure));

/** A button of which one, among those inside `group`, is pressed at a time. */
export function choice(label: string, group: ParentNode, onChoose: () => void): HTMLButtonElement {
  const button = element('button', { type: 'button', ariaPressed: 'false' }, label);
  button.onclick = () => {
    for (const other of group.querySelectorAll('[aria-pressed]')) other.ariaPressed = String(other === button);
    onChoose();
  };
  return button;
}
