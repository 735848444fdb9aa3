package io.github.kafkawatchdog.sample.live;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Stops other sites that are open in the same browser from using the controls. A control needs a custom header, which
 * a form cannot set and a script can set only after a CORS preflight, which is never granted. The page cannot be
 * framed, and on loopback other host names are refused, against DNS rebinding.
 */
@Component
class SameSiteFilter extends OncePerRequestFilter {

    private static final String HEADER = "X-Requested-With";
    private static final Set<String> READS = Set.of("GET", "HEAD");
    private static final Pattern LOOPBACK_NAME = Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[::1]");

    private final boolean loopback;

    SameSiteFilter(@Value("${server.address}") InetAddress address) {
        this.loopback = address.isLoopbackAddress();
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        response.setHeader("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'");
        response.setHeader("X-Content-Type-Options", "nosniff");
        if (loopback && !LOOPBACK_NAME.matcher(request.getServerName()).matches()) {
            refuse(response, "On loopback, the sample answers only as localhost or by its address");
        } else if (!READS.contains(request.getMethod()) && request.getHeader(HEADER) == null) {
            refuse(response, "A control needs the header " + HEADER + ", with any value");
        } else {
            chain.doFilter(request, response);
        }
    }

    private static void refuse(HttpServletResponse response, String reason) throws IOException {
        response.setStatus(HttpServletResponse.SC_FORBIDDEN);
        response.setContentType("text/plain");
        response.getWriter().println(reason);
    }
}
