import "./globals.css";

export const metadata = { title: "Corner Workshop" };

export default function RootLayout({ children }) {
  return (
    <html lang="en">
      <body>
        {children}
      </body>
    </html>
  );
}
