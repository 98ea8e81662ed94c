// The button that copies a code block to the clipboard.

forEachElement(".copy", (button) => {
  button.onclick = async () => {
    await navigator.clipboard.writeText(button.nextElementSibling.textContent);
    button.textContent = "Copied";
  };
  button.onblur = () => (button.textContent = "Copy");
});
