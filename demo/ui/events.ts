// What starts a panel's work.
import { find } from './dom.js';

/** Calls `start` once, when the section first comes into view. */
export function whenSeen(section: Element, start: () => void): void {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    observer.disconnect();
    start();
  });
  observer.observe(section);
}

/** Takes a file that is dropped on the section's drop zone, or chosen with its file input. */
export function onFile(section: ParentNode, receive: (file: File, all: File[]) => void): void {
  const zone = find(section, '.drop');
  const input = find<HTMLInputElement>(section, '[type="file"]');
  zone.ondragover = (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    zone.classList.add('dragging');
  };
  zone.ondragleave = () => zone.classList.remove('dragging');
  zone.ondrop = (event) => {
    zone.classList.remove('dragging');
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    receive(file, [...event.dataTransfer.files]);
  };
  input.onchange = () => {
    if (input.files?.[0]) receive(input.files[0], [...input.files]);
    // Choosing the same file again must count as a change.
    input.value = '';
  };
}

export function onSubmit(section: ParentNode, submit: () => void): void {
  find(section, 'form').onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
}
