package io.github.kafkawatchdog.sample.live;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.mock.web.MockFilterChain;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;

class SameSiteFilterTest {

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, localhost:8080,          true",
        "127.0.0.1, 127.0.0.1:8080,          true",
        "::1,       [::1]:8080,              true",
        "127.0.0.1, other.example:8080,      false",
        "127.0.0.1, 127.0.0.1.other.example, false",
        "0.0.0.0,   sample:8080,             true"
    })
    void onLoopbackOnlyLoopbackNamesAreAnswered(String bound, String host, boolean passes) throws Exception {
        MockHttpServletRequest request = new MockHttpServletRequest("GET", "/state");
        request.addHeader("Host", host);
        MockFilterChain chain = new MockFilterChain();

        new SameSiteFilter(InetAddress.getByName(bound)).doFilter(request, new MockHttpServletResponse(), chain);

        assertThat(chain.getRequest() != null).isEqualTo(passes);
    }
}
