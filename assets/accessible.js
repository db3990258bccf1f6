// Mends the markup of Dash's controls for keyboards and screen readers.
(function () {
  "use strict";

  const MENDS = {
    // The drop-down hands focus on from a hidden input; its button can take the focus itself.
    "button.dash-dropdown[tabindex='-1']": (button) => (button.tabIndex = 0),
    // It is named by its value, which hides its label and so what is being chosen.
    ".control button.dash-dropdown[aria-labelledby]": (button) => {
      button.setAttribute("aria-describedby", button.getAttribute("aria-labelledby"));
      button.removeAttribute("aria-labelledby");
    },
    // Tick boxes are wrapped as the options of a list box, which hides that they are tick boxes.
    ".dash-checklist[role], .dash-checklist [role='option']": (part) => {
      for (const name of ["role", "aria-selected", "aria-multiselectable"]) part.removeAttribute(name);
    },
    ".dash-slider-container [role='slider']:not([aria-label])": (part) =>
      part.setAttribute("aria-label", part.closest(".control").querySelector("label").textContent),
  };

  let due = false;
  new MutationObserver(() => {
    if (due) return;
    due = true;
    setTimeout(() => {
      due = false;
      for (const [selector, mend] of Object.entries(MENDS)) document.querySelectorAll(selector).forEach(mend);
    }, 30);
  }).observe(document.body, { childList: true, subtree: true });
})();
