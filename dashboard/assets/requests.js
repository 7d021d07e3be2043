// Says so when a request fails. Dash would keep the old page, and the browser drop a download.
(() => {
  const send = window.fetch;
  const tell = (text) => (document.getElementById("notice").textContent = text);

  window.fetch = async (...request) => {
    try {
      const response = await send(...request);
      document.body.classList.toggle("offline", response.status >= 500);
      return response;
    } catch (error) {
      if (error.name !== "AbortError") document.body.classList.add("offline");
      throw error;
    }
  };

  function fileName(response) {
    const header = response.headers.get("Content-Disposition") ?? "";
    const encoded = header.match(/filename\*=UTF-8''([^;]+)/);
    return encoded ? decodeURIComponent(encoded[1]) : header.match(/filename="?([^";]+)/)?.[1];
  }

  window.pqbudgetDownload = async (address, request, name) => {
    const response = await fetch(address, request).catch(() => null);
    if (!response) return;
    if (!response.ok) return tell(`Nothing was saved. ${await response.text()}`);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name ?? fileName(response) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    tell("");
  };
})();
